"""The names that stay in the program, and that no new one may have."""

import ast
from collections import defaultdict

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.rules.plain.outline import Outline
from tfmigrate_rl.rules.plain.reading import is_erased
from tfmigrate_rl.rules.plain.values import NONE
from tfmigrate_rl.rules.plain.write.names import BUILTINS, LAYER_MEMBERS
from tfmigrate_rl.rules.plain.write.remains import ends_erased


class Taken:
    def __init__(self, project: Project, outline: Outline) -> None:
        self._gone = _gone(outline)
        self._calls = {each.node: each for each in reversed(outline.calls)}
        self._families: dict[ast.AST, list[Definition]] = defaultdict(list)
        for cls in project.classes():
            for base in (each for each in project.lineage(cls) if isinstance(each, Definition)):
                self._families[base.node].append(cls)
        attributes = (node for module in project for node in module.nodes(ast.Attribute))
        self._stores = {x for x in attributes if isinstance(x.ctx, ast.Store)} - self._gone
        self._set_from_outside = {x.attr for x in self._stores if ast.unparse(x.value) != "self"}

    def names_in(self, space: ast.AST) -> set[str]:
        """In a class and its subclasses, a function or a file."""
        if isinstance(space, ast.ClassDef):
            return self._in_class(self._families[space])
        call = self._calls[space]
        if call.part:
            return set(LAYER_MEMBERS)
        return _in_scope(call.module, space, self._gone) | BUILTINS | {"tape", "np", "tf"}

    def _in_class(self, family: list[Definition]) -> set[str]:
        stores = self._stores.intersection(node for each in family for node in ast.walk(each.node))
        found = self._set_from_outside | {each.attr for each in stores}
        return found.union(*(_bound_in(each.module, each.node, self._gone) for each in family))


def _gone(outline: Outline) -> set[ast.AST]:
    """The bindings that go: of erased values, and of functions that become classes."""
    going, staying = set[ast.AST](), set[ast.AST]()
    for visit in outline.visits:
        for node, slot in visit.slots.items():
            if slot.target is node:
                goes = is_erased(slot.value) or (slot.value == NONE and ends_erased(slot))
                (going if goes else staying).add(node)
    return (going - staying) | {call.node for call in outline.calls if call.part}


def _in_scope(module: Module, space: ast.AST, gone: set[ast.AST]) -> set[str]:
    """Its own variables, those that it uses from outside, and those of the scopes inside it."""
    found, own = _bound_in(module, space, gone), module.namespace_of(space)
    for node in (each for each in ast.walk(space) if each not in gone):
        if isinstance(node, ast.arg) and node.arg not in own.bindings:
            found.add(node.arg)
        elif isinstance(node, ast.Name):
            is_set = not isinstance(node.ctx, ast.Load)
            is_inner = is_set and module.namespace(node).owner_of(node.id) is not own
            if is_inner or node.id not in own.bindings:
                found.add(node.id)
    return found


def _bound_in(module: Module, space: ast.AST, gone: set[ast.AST]) -> set[str]:
    bindings = module.namespace_of(space).bindings
    return {name for name, nodes in bindings.items() if not gone.issuperset(nodes)}
