"""The expressions for checkpoints, which keep TF1's names, and for summaries."""

from tfmigrate_rl.rules.plain.actions import MakesSaver, Summarizes
from tfmigrate_rl.rules.plain.graph import Layer, Optimizer, Variable
from tfmigrate_rl.rules.plain.trace import Visit
from tfmigrate_rl.rules.plain.values import Text
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.restarts import Restarting
from tfmigrate_rl.rules.plain.write.routes import Place
from tfmigrate_rl.rules.plain.write.surroundings import runs_whenever

_SAVER_OPTIONS = {"max_to_keep", "keep_checkpoint_every_n_hours"}


class Saving(Restarting):
    def summary(self, visit: Visit, action: Summarizes, place: Place) -> str:
        function = self.step.support(self.home(place), f"{action.kind}_event")
        tag = self.quoted(visit, action.tag)
        return text.call(function, tag, self.render(visit, action.value, place))

    def saver(self, visit: Visit, action: MakesSaver, place: Place) -> str:
        given = action.arguments
        options = self.render_arguments(visit, given, place, given.keys() - _SAVER_OPTIONS)
        if action.variables is None:
            names = self.render(visit, given["var_list"], place)
        else:
            names = self._by_saved_name(visit, action.variables, place)
        states = [self._state_of(visit, x, place) for x in action.optimizers if x.needs_own_rules]
        if states:
            options = {"optimizers": f"[{', '.join(dict.fromkeys(states))}]", **options}
        return text.call(self.step.support(visit.module, "NamedCheckpoint"), names, options=options)

    def _by_saved_name(self, visit: Visit, variables: list[Variable], place: Place) -> str:
        entries: dict[str, str] = {}
        for variable in variables:
            layer, path = variable.layer, _known(visit, variable.path)
            if variable.is_optional and not runs_whenever(variable.made_by, visit):
                raise visit.refuse("which variables are saved depends on a setting")
            if layer and _is_saved_whole(visit, layer, variables):
                entries[path.rpartition("/")[0]] = self.layer(place, layer)
            else:
                entries[path] = self.variable(place, variable)
        pairs = (f"{self.quoted(visit, name)}: {value}" for name, value in entries.items())
        return f"{{{', '.join(pairs)}}}"

    def _state_of(self, visit: Visit, optimizer: Optimizer, place: Place) -> str:
        """TF1 put an optimizer's state under the scopes that were open where it was used."""
        scopes = {_known(visit, scope) for scope, _ in optimizer.scopes}
        if len(scopes) > 1:
            raise visit.refuse("one optimizer keeps its state under several scopes")
        names = dict.fromkeys([scopes.pop(), _known(visit, optimizer.scopes[0][1])])
        spelled = self.optimizer(place, optimizer)
        if not any(names):
            return spelled
        return f"({spelled}, {', '.join(self.quoted(visit, each) for each in names)})"


def _is_saved_whole(visit: Visit, layer: Layer, saved: list[Variable]) -> bool:
    """Whether its weights are all there, under the names of the attributes that hold them."""
    return not layer.is_repeated and all(
        x in saved and _known(visit, x.path).endswith(f"/{x.role}") for x in layer.variables
    )


def _known(visit: Visit, path: Text) -> str:
    if path.known is None:
        raise visit.refuse("the names of the saved variables are computed")
    return path.known
