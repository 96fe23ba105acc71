"""Which of the program's own objects each variable was made by."""

from collections import defaultdict

from tfmigrate_rl.rules.plain.graph import Variable
from tfmigrate_rl.rules.plain.trace import Guard, Trace, Visit, with_callers
from tfmigrate_rl.rules.plain.values import Instance


def makers_of(variable: Variable) -> list[Instance]:
    """The objects whose methods were running, outermost first."""
    calls = (each.call for each in reversed(with_callers(variable.made_by)))
    return [*dict.fromkeys(x.receiver for x in calls if x.receiver and x.owner is x.receiver)]


class Holdings:
    def __init__(self, traces: list[Trace]) -> None:
        self.variables: dict[Instance, list[Variable]] = defaultdict(list)
        for variable in (each for trace in traces for each in trace.variables):
            for instance in makers_of(variable):
                self.variables[instance].append(variable)
        self._makings: dict[object, set[object]] = defaultdict(set)
        for instance, own in self.variables.items():
            self._makings[instance.cls].add(tuple(map(_making, own)))

    def is_uniform(self, instance: Instance) -> bool:
        """Whether the same statements make the variables of every object of its class."""
        return len(self._makings[instance.cls]) == 1

    def guards_of(self, instance: Instance) -> tuple[Guard, ...]:
        """The branches in which it began to make them."""
        return self._entered(instance, self.variables[instance][0]).call.visits[0].guards

    def innermost(self, instance: Instance) -> Instance:
        """It, or the object inside it that has made all of its variables."""
        own = self.variables[instance]
        return next(x for x in reversed(makers_of(own[0])) if self.variables[x] == own)

    def last_maker(self, instance: Instance) -> Visit:
        """The statement of its own that made its last variable."""
        return self._entered(instance, self.variables[instance][-1])

    def _entered(self, instance: Instance, variable: Variable) -> Visit:
        visits = reversed(with_callers(variable.made_by))
        return next(each for each in visits if each.call.owner is instance)


def _making(variable: Variable) -> object:
    return variable.made_by.node, variable.role, variable.is_trainable, variable.is_optional
