"""Find what a rewrite has broken in a file, without running it."""

import ast
import builtins
import warnings
from collections import Counter
from collections.abc import Iterator

from tfmigrate_rl.analysis import stars
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import External, Package
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.reach import part_of
from tfmigrate_rl.analysis.transitive import reachable
from tfmigrate_rl.editing.compiling import compile_error
from tfmigrate_rl.editing.support_placement import support_imports
from tfmigrate_rl.model.findings import Place

_UNDEFINED, _UNBOUND = "would be undefined", "would be read before it is assigned"


def first_fault(old: Project, new: Project, after: Module) -> tuple[Place, str] | None:
    """Its place is in the code as it was read. What the original had wrong already is no fault."""
    for module, line, message in _Check(old, new, after).faults():
        return (module.path, module.text.line_on_disk(line)), message
    return None


class _Check:
    def __init__(self, old: Project, new: Project, after: Module) -> None:
        self._old, self._new = old, new
        self._before, self._after = old.modules[after.path], after
        then, now = self._before.globals.bindings.keys(), after.globals.bindings.keys()
        self._added, self._removed = sorted(now - then), then - now

    def faults(self) -> Iterator[tuple[Module, int, str]]:
        after = self._after
        error = compile_error(after.path, after.text)
        if error and not compile_error(after.path, self._before.text):
            yield after, error.lineno or 1, f"it would not compile: {error.msg}"
        for node, name, problem in (*self._unknown_names(), *self._hidden_names()):
            yield after, getattr(node, "lineno", 1), f"`{name}` {problem}"
        for other, node, name, problem in (*self._lost_exports(), *self._replaced_by_stars()):
            yield other, getattr(node, "lineno", 1), f"`{name}` {problem}"

    def _unknown_names(self) -> Iterator[tuple[ast.AST, str, str]]:
        before, after = self._before, self._after
        if not (found := list(_doubtful_names(self._new, after))):
            return
        known = {(part_of(before, n), n.id, why) for n, why in _doubtful_names(self._old, before)}
        for node, problem in found:
            part = part_of(after, node)
            # Code at the top of a file may have moved into a new function.
            is_moved = part.partition(".")[0] in self._added
            parts = {each[0] for each in known if each[1:] == (node.id, problem)}
            if part not in parts and not (is_moved and parts):
                yield node, node.id, problem

    def _hidden_names(self) -> Iterator[tuple[ast.AST, str, str]]:
        before, after = self._before, self._after
        for name in self._added:
            first, *others = after.globals.bindings[name]
            if others and any(isinstance(each, ast.alias) for each in (first, *others)):
                if not all(isinstance(each, ast.alias) for each in (first, *others)):
                    yield others[0], name, "would be both imported and assigned"
            elif self._came_from_elsewhere(name):
                yield first, name, "would hide what the file meant by that name"
            for statement, source in stars.star_sources(self._new, after):
                is_later = statement.lineno > getattr(first, "lineno", 0)
                if is_later and stars.is_users_name(self._new, source, name):
                    yield statement, name, "would be replaced by this import"
        # The rules call builtins, TensorFlow, the added module, and what they define.
        ours = {*self._added, *(alias.asname or alias.name for alias in support_imports(after))}
        ours |= {"tf", *dir(builtins)}
        known = Counter(node.id for node in _locals_in_use(before))
        uses = [node for node in _locals_in_use(after) if node.id in ours]
        counts = Counter(node.id for node in uses)
        for node in uses:
            if counts[node.id] > known[node.id] and self._is_hidden(node):
                yield node, node.id, "would be hidden by a local variable or parameter"

    def _is_hidden(self, node: ast.Name) -> bool:
        """A tensor may be named after a builtin, or after a variable that a rule has added."""
        after = self._after
        if any(isinstance(each, ast.alias) for each in after.globals.bindings.get(node.id, ())):
            return True
        is_ours = any(isinstance(each, ast.FunctionDef) for each in after.bindings(node))
        was_local = node.id in self._before.identifiers
        return isinstance(after.parent(node), ast.Call) and was_local and not is_ours

    def _came_from_elsewhere(self, name: str) -> bool:
        """Whether the file read it from the builtins or a star import, and now gets another."""
        before, names = self._before, self._old.names
        reads = before.names_by_id.get(name, ())
        if not any(before.namespace(each).owner_of(name) is None for each in reads):
            return False
        if hasattr(builtins, name):
            return True
        then, now = names.global_name(before, name), self._new.names.global_name(self._after, name)
        if isinstance(then, External) and isinstance(now, External):
            return False  # as when a file that got `tf` through a star now imports it
        return then is not None

    def _lost_exports(self) -> Iterator[tuple[Module, ast.AST, str, str]]:
        after, new = self._after, self._new
        lost = {name for name in self._removed if new.names.global_name(after, name) is None}
        problem = f"would be gone from {after.path.name}"
        for other in new.importers(after) if lost else ():
            if other is after or all(p != after.path for p, _ in new.imports.imported_by(other)):
                continue
            for statement in other.nodes(ast.ImportFrom):
                source = new.imports.locate(other.path, statement.module, statement.level)
                if source and new.imports.file(source) == after.path:
                    yield from (
                        (other, x, x.name, problem) for x in statement.names if x.name in lost
                    )
            for node in other.nodes(ast.Attribute):
                if node.attr in lost and isinstance(node.ctx, ast.Load):
                    owner = new.resolve(other, node.value)
                    if (
                        isinstance(owner, Package)
                        and new.imports.file(owner.location) == after.path
                    ):
                        yield other, node, node.attr, problem
        for other, _ in stars.star_importers(new, after) if lost else ():
            for name in sorted(lost):
                for use in other.names_by_id.get(name, ()):
                    if not other.bindings(use) and new.resolve(other, use) is None:
                        yield other, use, name, problem

    def _replaced_by_stars(self) -> Iterator[tuple[Module, ast.AST, str, str]]:
        after = self._after
        exported = [name for name in self._added if not name.startswith("_")]
        if not exported or "__all__" in after.globals.bindings:
            return
        for other, statement in stars.star_importers(self._new, after):
            for name in exported:
                own = other.globals.bindings.get(name, ())
                is_set_later = any(getattr(each, "lineno", 0) > statement.lineno for each in own)
                is_users = stars.is_users_name(self._old, self._old.modules[other.path], name)
                if is_users and name in other.names_by_id and not is_set_later:
                    yield other, statement, name, f"would be replaced by {after.path.name}'s"


def _doubtful_names(project: Project, module: Module) -> Iterator[tuple[ast.Name, str]]:
    from pyflakes import checker, messages  # a check of clean code never needs it

    # pyflakes writes on the nodes that it is given.
    with warnings.catch_warnings(action="ignore"):
        reports = checker.Checker(ast.parse(module.text), withDoctest=False).messages
    kinds = (messages.UndefinedName, messages.UndefinedLocal, messages.ImportStarUsage)
    for report in (each for each in reports if isinstance(each, kinds)):
        name = report.message_args[0]
        nodes = [x for x in module.names_by_id.get(name, ()) if x.lineno == report.lineno]
        for node in nodes[:1]:
            if module.bindings(node):
                yield node, _UNBOUND
            elif not isinstance(report, messages.ImportStarUsage) or _is_unknown(
                project, module, node
            ):
                yield node, _UNDEFINED


def _is_unknown(project: Project, module: Module, node: ast.Name) -> bool:
    """Whether no file of the project is seen to provide it through a star import."""
    sources = reachable([module], lambda each: (x for _, x in stars.star_sources(project, each)))
    return all(node.id not in source.globals.bindings for source in sources[1:])


def _locals_in_use(module: Module) -> Iterator[ast.Name]:
    """Each local variable or parameter where it is called, or an attribute is taken of it."""
    called = (call.func for call in module.nodes(ast.Call))
    for node in (*called, *(each.value for each in module.nodes(ast.Attribute))):
        if isinstance(node, ast.Name):
            owner = module.namespace(node).owner_of(node.id)
            if owner not in (None, module.globals):
                yield node
