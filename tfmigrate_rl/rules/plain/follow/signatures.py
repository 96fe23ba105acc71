"""Match the arguments of a call of TensorFlow to its parameters, and refuse what has no place."""

import ast
from collections.abc import Iterable

from tfmigrate_rl.analysis.arguments import Arguments, bind
from tfmigrate_rl.analysis.tf_api import Entry
from tfmigrate_rl.analysis.tf_api.topics.layers import WITHOUT_EFFECT
from tfmigrate_rl.analysis.tf_api.topics.training import TRUE_BY_DEFAULT
from tfmigrate_rl.rules.plain.actions import Vanishes
from tfmigrate_rl.rules.plain.follow.calls import Calls
from tfmigrate_rl.rules.plain.trace import NotPlain
from tfmigrate_rl.rules.plain.values import NONE, Constant, Value

_IGNORED = WITHOUT_EFFECT | {"reuse"}


class Bound:
    """The arguments of a call of TensorFlow, by parameter."""

    def __init__(self, given: Arguments[Value], nodes: dict[str, ast.expr]) -> None:
        assert isinstance(given.node, ast.Call)
        self.node, self.nodes, self._values = given.node, nodes, given.sources

    def __getitem__(self, name: str) -> Value:
        return self._values.get(self.nodes[name], NONE) if name in self.nodes else NONE

    def has(self, *names: str) -> bool:
        return any(self[name] not in (NONE, Constant(False)) for name in names)

    def nodes_of(self, *names: str) -> tuple[ast.expr, ...]:
        """The expressions for those that are given."""
        return tuple(self.nodes[name] for name in names if name in self.nodes)


class Signatures(Calls):
    def bound(
        self, parameters: tuple[str, ...], given: Arguments[Value], allowed: str = ""
    ) -> Bound:
        """`allowed` names the arguments that the caller will honour, if that is not all."""
        nodes = bind(given.node, parameters) if isinstance(given.node, ast.Call) else None
        if nodes is None or "**" in nodes:
            self.refuse(given.node, "its arguments are unpacked")
            return Bound(Arguments(ast.Call(ast.Name(""), [], [])), {})
        found = Bound(given, nodes)
        if allowed:
            self.refuse_arguments(found, nodes.keys() - {*allowed.split(), *_IGNORED})
        return found

    def refuse_arguments(self, found: Bound, names: Iterable[str]) -> None:
        for name in names:
            is_off = name in TRUE_BY_DEFAULT and found[name] == Constant(False)
            if found.has(name) or is_off:
                self.refuse(found.node, f"the argument `{name}` has no plain counterpart")

    def unsupported(self, known: Entry, given: Arguments[Value]) -> Value:
        """No later pass can get round this."""
        raise NotPlain(self.module, given.node, f"`tf.{known.name}` has no plain counterpart yet")

    def vanishes(self, node: ast.AST) -> Value:
        self.note(node, Vanishes())
        return NONE
