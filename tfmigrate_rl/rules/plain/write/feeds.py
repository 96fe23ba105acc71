"""Write fed values with their casts, and the feed dicts that stay, with names as their keys."""

import ast
import functools
from collections.abc import Callable

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.rules.plain.actions import FeedsItem
from tfmigrate_rl.rules.plain.graph import Tensor, Yield
from tfmigrate_rl.rules.plain.reading import symbols_in
from tfmigrate_rl.rules.plain.requests import Request, in_order, key_of
from tfmigrate_rl.rules.plain.trace import Symbol, Visit
from tfmigrate_rl.rules.plain.values import Sequence
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.routes import Place
from tfmigrate_rl.rules.plain.write.surroundings import own_scopes
from tfmigrate_rl.rules.plain.write.tapes import Tapes

_OTHER_FLOATS = ("tf.float64", "float16", "tf.double")


class Feeds(Tapes):
    def fed(self, visit: Visit, key: ast.expr, value: ast.expr, place: Place) -> str:
        if not is_feed_key(visit, key):
            raise visit.refuse("a feed dict has a key that is no tensor", key)
        self.stability.require_fed_at_once(visit, value)
        symbol = symbols_in(visit.values[key])[0]
        if isinstance(visit.actions.get(key), FeedsItem) and isinstance(key, ast.Subscript):
            index, item = (self.render(visit, each, place) for each in (key.slice, value))
            return f"{{{index}: {self._cast(visit, symbol, value)}({item})}}"
        return self.cast_feed(visit, symbol, value, place)

    def zipped_items(self, visit: Visit, keys: ast.expr, values: ast.expr, place: Place) -> str:
        listed = visit.values[keys]
        if not isinstance(listed, Sequence):
            name = self.quoted(visit, self.key_name(visit, keys))
            return f"{{{name}: {self.fed(visit, keys, values, place)}}}"
        symbols = symbols_in(listed)
        if len(symbols) < len(listed.items) or any(x.gives is not Yield.ARRAY for x in symbols):
            raise visit.refuse("a feed dict has a key that is no tensor", keys)
        names = ", ".join(self.quoted(visit, self._key_of(each)) for each in symbols)
        casts, given = (
            [self._cast(visit, x, values) for x in symbols],
            self.render(visit, values, place),
        )
        if len({*casts}) == 1:
            return f"dict(zip([{names}], map({casts[0]}, {given})))"
        rows = f"zip([{names}], [{', '.join(casts)}], {given})"
        return f"{{name: cast(value) for name, cast, value in {rows}}}"

    def cast_feed(self, visit: Visit, symbol: Symbol, node: ast.expr, place: Place) -> str:
        """A feed was cast to its tensor's type."""
        value = self.render(visit, node, place)
        if is_constant(node, None):
            return value
        cast = self._cast(visit, symbol, node)
        if symbol.gives is not Yield.STRUCTURE:
            return f"{cast}({value})"
        if symbol.placeholder:
            return f"[{cast}(each) for each in {value}]"
        return f"{self.step.tf(visit.module)}.nest.map_structure({cast}, {value})"

    def _cast(self, visit: Visit, symbol: Symbol, node: ast.expr) -> str:
        dtype = self._dtype_of(symbol)
        if dtype is None and isinstance(node, ast.Constant) and isinstance(node.value, float):
            dtype = "float32"
        if dtype is None:
            raise visit.refuse(f"the type of `{symbol.name}`, which is fed, is not known", node)
        numpy = self.step.library(visit.module, "numpy", "np")
        return f"{numpy}.{'bool_' if dtype == 'bool' else dtype}"

    def _dtype_of(self, symbol: Symbol) -> str | None:
        tensor = symbol.tensor
        if tensor is None:
            return None
        is_some_float = tensor.dtype == "float" or (tensor.dtype is None and tensor.weights)
        if is_some_float and symbol.gives is Yield.ARRAY:
            is_mixed = any(module.mentions(x) for module in self.project for x in _OTHER_FLOATS)
            return None if is_mixed else "float32"
        return tensor.dtype

    @functools.cached_property
    def _feed_keys(self) -> dict[Symbol, str]:
        """The key for each tensor that is fed through a dict in a variable."""
        found: dict[Symbol, str] = {}
        for request in (each for each in self.outline.requests if each.takes_dict):
            for symbol in in_order(request.feeds):
                others = {found[x] for x in request.feeds if x in found and x is not symbol}
                name = found.get(symbol) or self._free_key(symbol, others)
                if not name.isidentifier() or name in others:
                    raise request.visit.refuse("two tensors of one feed dict have the same name")
                found[symbol] = name
        return found

    def _free_key(self, symbol: Symbol, taken: set[str]) -> str:
        base = (symbol.aliases or [symbol.name])[0].lstrip("_")
        scopes = own_scopes(symbol.visit) if symbol.visit else []
        wishes = base, *(f"{each}_{base}" for each in (*scopes, "other"))
        return next((each for each in wishes if each not in taken), "")

    def key_names(self, request: Request) -> dict[Symbol, str]:
        """The names that its entry's parameters must have, to match the keys of a dict."""
        by_key = {key_of(symbol): name for symbol, name in self._feed_keys.items()}
        if not any(each.takes_dict for each in self.outline.alike(request)):
            return {}
        names = {x: self._feed_keys.get(x) or by_key.get(key_of(x)) for x in request.parameters}
        return {symbol: name for symbol, name in names.items() if name}

    def key_name(self, visit: Visit, node: ast.expr) -> str:
        return self._key_of(symbols_in(visit.values[node])[0])

    def _key_of(self, symbol: Symbol) -> str:
        return self._feed_keys.get(symbol) or symbol.name.lstrip("_")

    def feed_items(
        self, visit: Visit, node: ast.Dict, place: Place, label: Callable[[str], str]
    ) -> str:
        """`label` gives the text in front of a value, for the name of its key."""
        items = (
            label(self.key_name(visit, key)) + self.fed(visit, key, value, place)
            if key
            else f"**{text.operand(self.render(visit, value, place))}"
            for key, value in zip(node.keys, node.values, strict=True)
        )
        return ", ".join(items)


def is_feed_key(visit: Visit, node: ast.expr) -> bool:
    value = visit.values.get(node)
    return isinstance(value, Tensor) and value.symbol is not None
