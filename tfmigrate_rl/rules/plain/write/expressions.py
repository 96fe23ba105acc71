"""Spell an expression for the place where it will stand."""

import ast
from abc import abstractmethod
from collections.abc import Container, Mapping

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.rules.plain.graph import Tensor
from tfmigrate_rl.rules.plain.kinds import Kind
from tfmigrate_rl.rules.plain.reading import is_erased, is_feed, is_tensor_read
from tfmigrate_rl.rules.plain.trace import Action, Call, Symbol, Visit
from tfmigrate_rl.rules.plain.values import Constant, Dictionary, Sequence, Value, holds
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.references import References
from tfmigrate_rl.rules.plain.write.routes import Place


class Expressions(References):
    @abstractmethod
    def action(self, visit: Visit, node: ast.AST, action: Action, place: Place) -> str | None: ...

    @abstractmethod
    def feed_dict(self, visit: Visit, node: ast.AST, place: Place) -> str | None: ...

    @abstractmethod
    def project_call(self, visit: Visit, node: ast.Call, place: Place) -> str | None: ...

    def render(self, visit: Visit, node: ast.AST, place: Place) -> str:
        found = self._replacement(visit, node, place)
        return self.below(visit, node, place) if found is None else found

    def below(self, visit: Visit, node: ast.AST, place: Place) -> str:
        return text.with_children(visit.module, node, lambda x: self._replacement(visit, x, place))

    def render_arguments(
        self, visit: Visit, given: Mapping[str, ast.expr], place: Place, but: Container[str] = ()
    ) -> dict[str, str]:
        return {name: self.render(visit, x, place) for name, x in given.items() if name not in but}

    def editable(
        self,
        visit: Visit,
        node: ast.Call,
        place: Place,
        dropped: tuple[ast.AST, ...] = (),
        instead: Mapping[ast.expr, str] | None = None,
    ) -> EditableCall:
        """The call, with its arguments under their positions or keywords, less those `dropped`."""

        def replace(child: ast.AST) -> str | None:
            if instead and isinstance(child, ast.expr) and child in instead:
                return instead[child]
            return "None" if child in dropped else self._replacement(visit, child, place)

        code = text.with_children(visit.module, node, replace)
        call = EditableCall(code, (), node.col_offset, "", "    ")
        arguments = [(f"#{at}", each) for at, each in enumerate(node.args)]
        arguments += [(each.arg or "**", each.value) for each in node.keywords]
        for name, value in arguments:
            if value in dropped:
                call.pop(name, shift=True)
        return call

    def spelled(self, module: Module, target: str) -> str:
        """For `tf.` and a name, or `support.` and a name."""
        home, _, name = target.partition(".")
        if home == "tf":
            return f"{self.step.tf(module)}.{name}"
        head, dot, rest = name.partition(".")
        return self.step.support(module, head) + dot + rest

    def quoted(self, visit: Visit, value: str) -> str:
        return self.step.editor(visit.module).string(value)

    def _replacement(self, visit: Visit, node: ast.AST, place: Place) -> str | None:
        """None if the node's own text stays, whatever becomes of those below it."""
        if node in place.instead:
            return place.instead[node]
        value, action = visit.values.get(node), visit.actions.get(node)
        if action and (found := self.action(visit, node, action, place)) is not None:
            return found
        if place.owner is not None or place.symbols:
            if symbol := _set_here(visit, node):
                return place.symbols.get(symbol, symbol.name)
            if value is not None and is_tensor_read(visit, node):
                return _tensors(visit, node, value, place)
        if (found := self.feed_dict(visit, node, place)) is not None:
            return found
        is_respelled = isinstance(node, ast.Tuple | ast.List) and all(
            x in visit.actions for x in node.elts
        )
        if _needs_graph(node, value, place) and not is_respelled:
            message = f"`{ast.unparse(node)[:40]}` is used in a way that needs a graph"
            raise visit.refuse(message, node)
        is_moved = place.owner is not None or place.visit.call is not visit.call
        is_traced = is_moved or visit.call.kind is Kind.PURE
        helper = visit.helper_calls.get(node) if is_traced else None
        may_differ = helper is not None and not self.stability.gives_the_same_later(helper)
        if is_moved and (may_differ or node in visit.calls_out):
            return self.computed_once(visit, node, place)
        if may_differ:
            raise visit.refuse("it calls Python whose result may change before it is traced", node)
        if isinstance(node, ast.Call) and node in visit.callees:
            return self.project_call(visit, node, place)
        if not isinstance(node, ast.Name | ast.Attribute):
            return None
        return self._moved(visit, node, place) if is_moved else self._unmoved(visit, node)


def _needs_graph(node: ast.AST, value: Value | None, place: Place) -> bool:
    if not is_erased(value) or isinstance(getattr(node, "ctx", None), ast.Store):
        return False
    return not (holds(value, Tensor) and (place.owner or place.allows_tensors))


def _set_here(visit: Visit, node: ast.AST) -> Symbol | None:
    """The tensor in a variable or attribute that the statement itself sets."""
    if not isinstance(node, ast.Name | ast.Attribute):
        return None
    symbol, slot = visit.writes.get(ast.unparse(node)), visit.slots.get(node)
    if symbol is None or (slot and isinstance(slot.home, Call) and slot.home.is_transparent):
        return None
    if isinstance(node.ctx, ast.Store) or symbol.earlier or (slot and slot.visit is visit):
        return symbol
    return None


def _tensors(visit: Visit, node: ast.AST, value: Value, place: Place) -> str:
    """The tensors that `node` gives, by the names that they have here."""

    def spell(part: Value) -> str:
        return _tensors(visit, node, part, place)

    if isinstance(value, Tensor) and value.symbol:
        return place.symbols.get(value.symbol) or _unlisted(visit, node, value.symbol)
    if isinstance(value, Constant):
        return repr(value.value)
    if visit.call.is_opaque and isinstance(node, ast.Name) and visit.slots[node].home is visit.call:
        return node.id
    if isinstance(value, Sequence) and value.is_exact:
        items = ", ".join(map(spell, value.items))
        if not value.is_tuple:
            return f"[{items}]"
        return f"({items},)" if len(value.items) == 1 else f"({items})"
    if isinstance(value, Dictionary) and value.is_exact and not (value.optional or is_feed(value)):
        pairs = ", ".join(f"{spell(key)}: {spell(item)}" for key, item in value.entries.items())
        return f"{{{pairs}}}"
    raise visit.refuse(
        "a list of tensors is not the same each time, or holds other things too", node
    )


def _unlisted(visit: Visit, node: ast.AST, symbol: Symbol) -> str:
    """A network or pure function keeps its own names, and its attributes become variables."""
    if not visit.call.is_opaque:
        raise visit.refuse(f"`{symbol.name}` is not at hand here", node)
    if isinstance(node, ast.Attribute) and visit.slots[node].home is visit.call:
        return node.attr
    return text.source(visit.module, node)
