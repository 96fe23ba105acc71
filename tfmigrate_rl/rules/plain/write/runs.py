"""Write each run as a call of its entry, with its feeds as arguments and arrays as its results."""

import ast
import dataclasses

from tfmigrate_rl.rules.plain.actions import Fetch, Run
from tfmigrate_rl.rules.plain.graph import Variable, Yield
from tfmigrate_rl.rules.plain.plans import Use
from tfmigrate_rl.rules.plain.reading import feed_pairs, is_feed, symbols_in, zipped_feed
from tfmigrate_rl.rules.plain.requests import Request
from tfmigrate_rl.rules.plain.trace import Symbol, Visit
from tfmigrate_rl.rules.plain.values import Dictionary
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.entries import Entries
from tfmigrate_rl.rules.plain.write.feeds import is_feed_key
from tfmigrate_rl.rules.plain.write.routes import Place


class Runs(Entries):
    def run(self, run: Run, place: Place) -> str:
        visit, eager = run.visit, dataclasses.replace(place, allows_tensors=True)
        if run.fetches is None:
            value = self.render(visit, run.fetch_node, eager)
            is_dropped = isinstance(visit.module.parent(run.node), ast.Expr)
            return value if is_dropped else self._as_arrays(visit, value, run.gives)
        plan = self.outline.plans[run]
        calls = [self._entry_call(run, request, place) for request in plan.requests]
        if run.inner:
            eager.symbols = dict.fromkeys(plan.requests[0].symbols, calls[0])
            return self._as_arrays(visit, self.render(visit, run.fetch_node, eager), run.gives)
        if plan.use is Use.DROPS:
            return calls[0]
        results = ", ".join(
            self._as_arrays(visit, call, _gives(request.result))
            for call, request in zip(calls, plan.requests, strict=True)
        )
        return results if len(calls) == 1 or plan.use is Use.UNPACKS else f"[{results}]"

    def _as_arrays(self, visit: Visit, value: str, gives: Yield) -> str:
        if gives is Yield.NOTHING:
            return value
        if gives is Yield.ARRAY:
            return f"{text.operand(value)}.numpy()"
        return f"{self.step.support(visit.module, 'to_numpy')}({value})"

    def _entry_call(self, run: Run, request: Request, place: Place) -> str:
        if not request.steps:
            raise run.visit.refuse("a run only gives back what it is fed", run.node)
        function, names = self.entry(request)
        callee = self.member(place, function.owner, function.name)
        wanted = self.render(run.visit, run.fetch_node, place) if request.is_labelled else ""
        arguments = filter(None, [wanted, self._entry_arguments(run, request, names, place)])
        return f"{callee}({', '.join(arguments)})"

    def _entry_arguments(
        self, run: Run, request: Request, names: dict[Symbol, str], place: Place
    ) -> str:
        visit, feed = run.visit, run.feed_node
        if request.takes_dict and isinstance(feed, ast.Dict):
            return self.feed_items(visit, feed, place, lambda name: f"{name}=")
        if request.takes_dict and feed:
            return f"**{text.operand(self.render(visit, feed, place))}"
        given = {symbols_in(visit.values[pair[0]])[0]: pair for pair in feed_pairs(feed) or ()}
        spelled = {each: self.fed(visit, *given[each], place) for each in request.parameters}
        if [x for x in given if x in request.kept] == [x for x in spelled if x in request.kept]:
            return ", ".join(spelled.values())
        # Keywords keep the old order of the values that have effects.
        return ", ".join(f"{names[x]}={spelled[x]}" for x in given if x in spelled)

    def feed_dict(self, visit: Visit, node: ast.AST, place: Place) -> str | None:
        if isinstance(node, ast.Dict) and is_feed(visit.values.get(node)):
            items = self.feed_items(visit, node, place, lambda x: f"{self.quoted(visit, x)}: ")
            return f"{{{items}}}"
        if (pair := zipped_feed(node)) and is_feed(visit.values.get(node)):
            return self.zipped_items(visit, *pair, place)
        if not isinstance(node, ast.Subscript):
            return None
        run, plans = visit.actions.get(node.value), self.outline.plans
        if isinstance(run, Run) and run in plans and plans[run].use is Use.PICKS:
            return self.run(run, place)
        if self.first_of(visit, node.value):
            return self.render(visit, node.value, place)
        if is_feed_key(visit, node.slice) and isinstance(visit.values.get(node.value), Dictionary):
            feed = self.render(visit, node.value, place)
            return f"{feed}[{self.quoted(visit, self.key_name(visit, node.slice))}]"
        return None


def _gives(result: Fetch | None) -> Yield:
    if result is None:
        return Yield.NOTHING
    if isinstance(result, Symbol):
        return result.gives
    return Yield.ARRAY if isinstance(result, Variable) else Yield.STRUCTURE
