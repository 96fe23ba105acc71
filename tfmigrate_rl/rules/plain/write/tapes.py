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

_INNER_TAPES = ("inner_tape", "innermost_tape", "first_tape")
_LOSS_NAMES = ("loss", "objective", "total_loss", "full_loss")
_PASSED_THROUGH = "# The value is the one given, but its gradient goes on to what computes `{}`."


class Tapes(Functions):
    def taped_lines(
        self, request: Request, parts: list[Visit | Block], place: Place, names: Locals
    ) -> list[str]:
        """A gradient that a loss depends on has a tape of its own, inside that of the loss."""
        tf, lines, done = self.step.tf(module_of(request.host)), list[str](), list[Visit | Block]()
        levels = _by_order(request)
        tapes = [*_INNER_TAPES[: len(levels) - 1][::-1], "tape"]
        if len(tapes) < len(levels) or not place.taken.isdisjoint(tapes[:-1]):
            raise request.visit.refuse("no name is left for a tape")
        place.tapes |= {x: tape for tape, steps in zip(tapes, levels, strict=True) for x in steps}
        fed = request.feeds.keys() - request.passed_through
        for at, (tape, steps) in enumerate(zip(tapes, levels, strict=True)):
            watched = {x: _sources(y) for x, y in zip(tapes[at:], levels[at:], strict=True)}
            inside = [f"{tape}.watch({names.symbols[x]})" for x in watched[tape] if x in fed]
            inside += lines
            for part in _recorded(request, steps, parts):
                if part not in done:
                    inside += self._recorded_lines(request, part, place, names, watched)
                    done.append(part)
            for step in steps:
                inside += self._loss_lines(step, place)
            is_persistent = sum(len(gradients_in(each)) for each in steps) > 1
            head = f"with {tf}.GradientTape({'persistent=True' * is_persistent}) as {tape}:"
            lines = [head, *self.indented(place, inside or ["pass"])]
        return [*lines, *self.lines_of_parts([x for x in parts if x not in done], place, names)]

    def _recorded_lines(
        self,
        request: Request,
        part: Visit | Block,
        place: Place,
        names: Locals,
        watched: dict[str, list[Symbol]],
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
        return lines + [
            f"{tape}.watch({names.symbols[x]})"
            for tape in watched
            for x in made
            if x in watched[tape]
        ]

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


def _by_order(request: Request) -> list[list[Visit]]:
    """The steps that take gradients: first those whose losses depend on no other gradient."""
    orders: dict[Visit, int] = {}
    for step in filter(gradients_in, request.steps):
        earlier = upstream(_differentiated(step), request.cut)
        orders[step] = max((orders[x] + 1 for x in earlier if x in orders), default=0)
    return [[x for x in orders if orders[x] == order] for order in range(max(orders.values()) + 1)]


def _sources(steps: list[Visit]) -> list[Symbol]:
    return [
        *dict.fromkeys(x for step in steps for each in gradients_in(step) for x in each.sources)
    ]


def _recorded(
    request: Request, steps: list[Visit], parts: list[Visit | Block]
) -> list[Visit | Block]:
    """The parts that the losses of these steps depend on."""
    needed = {*upstream([x for step in steps for x in _differentiated(step)], request.cut)}
    found = [x for x in parts if not needed.isdisjoint(x.steps if isinstance(x, Block) else [x])]
    for each in (x for x in found if isinstance(x, Visit)):
        if Does.ASSIGNS in each.does or each in steps:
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
