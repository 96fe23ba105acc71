"""Put the statements that gradients go through under a tape."""

import ast
import dataclasses

from tfmigrate_rl.rules.plain.actions import Differentiates
from tfmigrate_rl.rules.plain.kinds import Does
from tfmigrate_rl.rules.plain.reading import symbols_in, tensor_reads
from tfmigrate_rl.rules.plain.requests import Request, upstream
from tfmigrate_rl.rules.plain.stages import Block, gradients_in, with_branches, written_by
from tfmigrate_rl.rules.plain.trace import Symbol, Visit
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.functions import Functions
from tfmigrate_rl.rules.plain.write.locals import Locals
from tfmigrate_rl.rules.plain.write.routes import Place, module_of

_LOSS_NAMES = ("loss", "objective", "total_loss", "full_loss")
_PASSED_THROUGH = "# The value is the one given, but its gradient goes on to what computes `{}`."


class Tapes(Functions):
    def taped_lines(
        self, request: Request, parts: list[Visit | Block], place: Place, names: Locals
    ) -> list[str]:
        taped = _recorded(request, parts)
        tf = self.step.tf(module_of(request.host))
        fed = request.feeds.keys() - request.passed_through
        inside = [
            f"tape.watch({names.symbols[x]})" for x in dict.fromkeys(request.watched) if x in fed
        ]
        for part in taped:
            inside += self._recorded_lines(request, part, place, names)
        for step in request.steps:
            inside += self._loss_lines(step, place)
        options = "persistent=True" if len(request.gradients) > 1 else ""
        return [
            f"with {tf}.GradientTape({options}) as tape:",
            *self.indented(place, inside or ["pass"]),
            *self.lines_of_parts([x for x in parts if x not in taped], place, names),
        ]

    def _recorded_lines(
        self, request: Request, part: Visit | Block, place: Place, names: Locals
    ) -> list[str]:
        made = part.outputs if isinstance(part, Block) else written_by(part)
        computed = {x: f"computed_{names.symbols[x]}" for x in made if x in request.passed_through}
        if computed:
            place = dataclasses.replace(place, symbols=place.symbols | computed)
        lines = self.lines_of_parts([part], place, names)
        for symbol, own in computed.items():
            given, tf = names.symbols[symbol], self.step.tf(module_of(request.host))
            lines.append(_PASSED_THROUGH.format(given))
            lines.append(f"{given} = {given} + ({own} - {tf}.stop_gradient({own}))")
        return lines + [f"tape.watch({names.symbols[x]})" for x in made if x in request.watched]

    def _loss_lines(self, step: Visit, place: Place) -> list[str]:
        """A loss that is computed in the middle of a statement gets a name, under the tape."""
        lines = []
        is_own = any(x.visit and x.visit.unit is step for x in _differentiated(step))
        for visit, loss in _losses(step):
            is_named = [*tensor_reads(visit, loss)] == [loss]
            if is_own or (visit is not step and not is_named):
                raise step.refuse("a branch both computes a loss and trains on it")
            if is_named:
                continue
            name = next((x for x in _LOSS_NAMES if x not in place.taken), None)
            if name is None:
                raise step.refuse("no name is left for a loss")
            value = self.render(visit, loss, self.here(visit, place))
            lines.append(text.one_line(f"{name} = {value}"))
            place.taken.add(name)
            place.instead[loss] = name
        return lines


def _recorded(request: Request, parts: list[Visit | Block]) -> list[Visit | Block]:
    """The parts that the losses depend on."""
    losses = [x for step in request.steps for x in _differentiated(step)]
    needed = {*upstream(losses, request.cut)}
    found = [x for x in parts if not needed.isdisjoint(x.steps if isinstance(x, Block) else [x])]
    if any(Does.ASSIGNS in x.does or gradients_in(x) for x in found if isinstance(x, Visit)):
        raise request.visit.refuse("a loss depends on an update or on another gradient")
    return found


def _losses(step: Visit) -> list[tuple[Visit, ast.expr]]:
    return [
        (each, action.arguments.get("loss") or action.arguments["ys"])
        for each in with_branches(step)
        for action in each.actions.values()
        if isinstance(action, Differentiates)
    ]


def _differentiated(step: Visit) -> list[Symbol]:
    """The named tensors in the statement's losses."""
    values = (each.values[x] for each, loss in _losses(step) for x in tensor_reads(each, loss))
    return [symbol for value in values for symbol in symbols_in(value)]
