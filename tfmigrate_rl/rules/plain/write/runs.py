"""Write each run as a call of its entry, with its feeds as arguments and arrays as its results."""

import ast
import dataclasses
import functools

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.rules.plain.building import FirstCalls, direct_call, is_direct
from tfmigrate_rl.rules.plain.graph import Tensor, Variable, Yield
from tfmigrate_rl.rules.plain.reading import feed_pairs, is_feed, symbols_in
from tfmigrate_rl.rules.plain.requests import Request, RunPlan, Use, key_of
from tfmigrate_rl.rules.plain.stages import Block
from tfmigrate_rl.rules.plain.trace import Fetch, Run, Symbol, Visit
from tfmigrate_rl.rules.plain.values import NONE, Constant, Dictionary, Sequence, leaves
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.functions import Functions
from tfmigrate_rl.rules.plain.write.names import identifier
from tfmigrate_rl.rules.plain.write.routes import Place


class Runs(Functions):
    plans: dict[Run, RunPlan]

    def run(self, run: Run, place: Place) -> str:
        visit = run.visit
        if run.fetches is None:
            value = self.render(visit, run.fetch_node, dataclasses.replace(place, allows_tensors=True))
            return value if isinstance(visit.module.parent(run.node), ast.Expr) else self._as_arrays(visit, value, run.gives)
        plan = self.plans[run]
        calls = [self._call(run, request, place) for request in plan.requests]
        if run.inner:
            inner = dataclasses.replace(place, allows_tensors=True, symbols=dict.fromkeys(plan.requests[0].symbols, calls[0]))
            return self._as_arrays(visit, self.render(visit, run.fetch_node, inner), run.gives)
        if plan.use is Use.DROPS:
            return calls[0]
        results = [self._as_arrays(visit, x, _gives(y.result)) for x, y in zip(calls, plan.requests, strict=True)]
        if len(results) == 1:
            return results[0]
        return ", ".join(results) if plan.use is Use.UNPACKS else f"[{', '.join(results)}]"

    def _as_arrays(self, visit: Visit, value: str, gives: Yield) -> str:
        if gives is Yield.NOTHING:
            return value
        if gives is Yield.ARRAY:
            return f"{text.operand(value)}.numpy()"
        return f"{self.step.support(visit.module, 'to_numpy')}({value})"

    def _call(self, run: Run, request: Request, place: Place) -> str:
        visit, feed = run.visit, run.feed_node
        if not request.steps:
            raise visit.refuse("a run only gives back what it is fed", run.node)
        function, names = self.entry(request)
        callee = self.member(place, function.owner, function.name)
        if request.takes_dict and isinstance(feed, ast.Dict):
            keywords = (
                f"{self._key(visit, key)[1:-1]}={self.fed(visit, key, value, place)}" if key else f"**{text.operand(self.render(visit, value, place))}"
                for key, value in zip(feed.keys, feed.values, strict=True)
            )
            return f"{callee}({', '.join(keywords)})"
        if request.takes_dict and feed:
            return f"{callee}(**{text.operand(self.render(visit, feed, place))})"
        given = {symbols_in(visit.values[key])[0]: value for key, value in feed_pairs(feed) or ()}
        spelled = {x: self._cast(visit, x, given[x], place) for x in request.parameters}
        changing = [x for x in given if x in request.kept]
        if changing == [x for x in request.parameters if x in request.kept]:
            return f"{callee}({', '.join(spelled.values())})"
        by_symbol = dict(zip(request.parameters, names, strict=True))
        return f"{callee}({', '.join(f'{by_symbol[x]}={spelled[x]}' for x in given if x in spelled)})"

    def _cast(self, visit: Visit, symbol: Symbol, node: ast.expr, place: Place) -> str:
        """A feed was cast to its tensor's type."""
        value, dtype = self.render(visit, node, place), symbol.tensor.dtype if symbol.tensor else None
        if is_constant(node, None):
            return value
        if dtype in (None, "float") and symbol.tensor and (dtype or symbol.tensor.weights) and symbol.gives is Yield.ARRAY:
            is_mixed = any(module.mentions(word) for module in self.project for word in ("tf.float64", "float16", "tf.double"))
            dtype = None if is_mixed else "float32"
        if dtype is None and isinstance(node, ast.Constant) and isinstance(node.value, float):
            dtype = "float32"
        if dtype is None:
            raise visit.refuse(f"the type of `{symbol.name}`, which is fed, is not known", node)
        numpy = self.step.library(visit.module, "numpy", "np")
        cast = f"{numpy}.{'bool_' if dtype == 'bool' else dtype}"
        if symbol.gives is Yield.STRUCTURE and not symbol.placeholder:
            return f"{self.step.tf(visit.module)}.nest.map_structure({cast}, {value})"
        return f"[{cast}(each) for each in {value}]" if symbol.gives is Yield.STRUCTURE else f"{cast}({value})"

    # Feed dicts that stay

    @functools.cached_property
    def _keys(self) -> dict[Symbol, str]:
        """The key for each tensor that is fed through a dict in a variable."""
        found: dict[Symbol, str] = {}
        for request in (each for each in self.requests if each.takes_dict):
            for symbol in sorted(request.feeds, key=lambda x: x.visit.number if x.visit else 0):
                base = (symbol.aliases or [symbol.name])[0].lstrip("_")
                others = {found[x] for x in request.feeds if x in found and x is not symbol}
                scopes = self._own_scopes(symbol.visit) if symbol.visit else []
                name = found.get(symbol) or next((x for x in (base, *(f"{y}_{base}" for y in scopes), f"other_{base}") if x not in others), "")
                if not name.isidentifier() or name in others:
                    raise request.visit.refuse("two tensors of one feed dict have the same name")
                found[symbol] = name
        return found

    def key_names(self, request: Request) -> dict[Symbol, str]:
        takes_dict = any(each.takes_dict and each.key == request.key for each in self.requests)
        by_key = {key_of(symbol): name for symbol, name in self._keys.items()}
        return {x: name for x in request.parameters if takes_dict and (name := self._keys.get(x) or by_key.get(key_of(x)))}

    def _key(self, visit: Visit, node: ast.expr) -> str:
        symbol = symbols_in(visit.values[node])[0]
        return self.quoted(visit, self._keys.get(symbol) or symbol.name.lstrip("_"))

    def _is_key(self, visit: Visit, node: ast.expr | None) -> bool:
        value = visit.values.get(node) if node else None
        return isinstance(value, Tensor) and value.symbol is not None

    def feed_dict(self, visit: Visit, node: ast.AST, place: Place) -> str | None:
        run = visit.actions.get(node.value) if isinstance(node, ast.Subscript) else None
        if isinstance(run, Run) and run in self.plans and self.plans[run].use is Use.PICKS:
            return self.run(run, place)
        if isinstance(node, ast.Subscript) and self.first_of(visit, node.value):
            return self.render(visit, node.value, place)
        if isinstance(node, ast.Dict) and is_feed(visit.values.get(node)):
            entries = (
                f"{self._key(visit, key)}: {self.fed(visit, key, value, place)}" if key else f"**{text.operand(self.render(visit, value, place))}"
                for key, value in zip(node.keys, node.values, strict=True)
            )
            return f"{{{', '.join(entries)}}}"
        if isinstance(node, ast.Subscript) and self._is_key(visit, node.slice) and isinstance(visit.values.get(node.value), Dictionary):
            return f"{self.render(visit, node.value, place)}[{self._key(visit, node.slice)}]"
        return None

    def fed(self, visit: Visit, key: ast.expr, value: ast.expr, place: Place) -> str:
        if not self._is_key(visit, key):
            raise visit.refuse("a feed dict has a key that is no tensor", key)
        return self._cast(visit, symbols_in(visit.values[key])[0], value, place)

    # The calls that make layers' weights

    def first_calls(self, calls: FirstCalls) -> list[str]:
        place = Place(calls.building.anchor)
        return [self._first_call(step, place) for step in calls.steps]

    def _first_call(self, step: Visit, place: Place) -> str:
        node = direct_call(step)
        if node and is_direct(step):
            symbols = {each: self._sample(each, place) for each in step.reads}
            return self.render(step, node, dataclasses.replace(place, symbols=symbols, allows_tensors=True))
        return self._sample_block(self.stages.blocks[step], place)

    def _sample_block(self, block: Block, place: Place) -> str:
        return self.call_stage(block, place, (self._sample(each, place) for each in block.inputs))

    def _sample(self, symbol: Symbol, place: Place) -> str:
        visit, placeholder = symbol.visit, symbol.placeholder
        assert visit
        if placeholder is None:
            step = visit.unit
            block = None if is_direct(step) else self.stages.blocks.get(step)
            made = self._sample_block(block, place) if block else self._first_call(step, place)
            outputs = block.outputs if block else [*step.writes.values()]
            return made if len(outputs) == 1 else f"{made}[{outputs.index(symbol)}]"
        tf = self.step.tf(place.visit.module)
        dtype = f", {tf}.{placeholder.dtype}" * (placeholder.dtype != "float32")
        if placeholder.default:
            return f"{tf}.constant({'False' if placeholder.dtype == 'bool' else placeholder.default})"
        if placeholder.shape is None or (isinstance(placeholder.shape, Sequence) and placeholder.shape.is_exact and not placeholder.shape.items):
            # A half serves as a rate of dropout and as a share to keep, and false leaves averages alone.
            value = "False" if placeholder.dtype == "bool" else "0.5" if placeholder.dtype.startswith("float") else "1"
            return f"{tf}.constant({value}{dtype * (placeholder.dtype not in ('bool', 'int32'))})"
        node = placeholder.arguments["shape"]
        unknown = [x for x in ast.walk(node) if is_constant(x, None)]
        shape = self.render(visit, node, dataclasses.replace(place, instead=dict.fromkeys(unknown, "1")))
        if not isinstance(placeholder.shape, Sequence) or placeholder.shape.items.count(NONE) > len(unknown):
            shape = f"[size or 1 for size in {shape}]"
        return f"{tf}.zeros({text.one_line(shape)}{dtype})"


def _gives(result: Fetch | None) -> Yield:
    if isinstance(result, Symbol):
        return result.gives
    return Yield.NOTHING if result is None else Yield.ARRAY if isinstance(result, Variable) else Yield.STRUCTURE
