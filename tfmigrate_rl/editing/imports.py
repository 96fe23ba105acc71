"""Find a name under which a file already has something, or add an import for it."""

import ast
import re
import sys
from collections.abc import Callable

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import External
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.editing import layout
from tfmigrate_rl.editing.editor import Editor
from tfmigrate_rl.sources.origins import MappedText

_IMPORTS = (ast.Import, ast.ImportFrom)


class Imports:
    def __init__(self, project: Project, module: Module, fresh: Callable[[str], str]) -> None:
        self._project, self._module, self._fresh = project, module, fresh
        self._modules: dict[str, str] = {}
        self._names: dict[tuple[str, str], str] = {}
        self._there: dict[str, str | None] = {}
        self._last: set[str] = set()

    def module(self, dotted: str, usually: str | None) -> str:
        if dotted not in self._modules:
            if dotted not in self._there:
                self._there[dotted] = self._existing(External(dotted))
            if found := self._there[dotted]:
                return found
            wanted = usually or dotted
            taken = wanted == "tf" and wanted in self._module.identifiers
            self._modules[dotted] = self._fresh("tf2" if taken else wanted)
        return self._modules[dotted]

    def name(self, dotted: str, name: str, *, last: bool = False) -> str:
        """With `last`, the import goes below all the others, as one of the project's own."""
        name, dot, member = name.partition(".")
        if (dotted, name) not in self._names:
            for statement in self._module.tree.body:
                if isinstance(statement, ast.ImportFrom) and source_of(statement) == dotted:
                    for alias in statement.names:
                        if alias.name == name and not self._is_rebound(alias.asname or name):
                            return (alias.asname or name) + dot + member
            self._names[dotted, name] = self._fresh(name)
            if last:
                self._last.add(dotted)
        return self._names[dotted, name] + dot + member

    def added_to(self, text: MappedText) -> MappedText:
        if not self._modules and not self._names:
            return text
        module = Module(self._module.path, text)
        editor = Editor(module)
        for dotted, alias in sorted(self._modules.items()):
            if alias in module.identifiers:
                _insert(editor, dotted, f"import {aliased(dotted, alias)}", last=False)
        for dotted in sorted({dotted for dotted, _ in self._names}):
            names = [
                aliased(name, alias)
                for (source, name), alias in self._names.items()
                if source == dotted and alias in module.identifiers
            ]
            if names:
                self._add_names(editor, dotted, names)
        return editor.result()

    def _add_names(self, editor: Editor, dotted: str, names: list[str]) -> None:
        for node in editor.module.tree.body:
            if not isinstance(node, ast.ImportFrom) or node.names[0].name == "*":
                continue
            if source_of(node) == dotted:
                names += [aliased(alias.name, alias.asname or alias.name) for alias in node.names]
                editor.replace_statement(node, from_import(dotted, sorted(names), editor.unit))
                return
        line = from_import(dotted, sorted(names), editor.unit)
        _insert(editor, dotted, line, last=dotted in self._last)

    def _existing(self, target: External) -> str | None:
        module = self._module
        for name in (*module.globals.bindings, "tf"):
            if name != "*" and self._project.names.global_name(module, name) == target:
                # A parameter or local of the same name would hide it somewhere.
                parameters = (each.arg for each in module.nodes(ast.arg))
                shadowed = name in parameters or any(
                    self._project.resolve(module, node) != target
                    and module.namespace(node) is not module.globals
                    for node in module.names_by_id.get(name, ())
                )
                if not shadowed and not self._comes_late(name):
                    return name
        return None

    def _is_rebound(self, name: str) -> bool:
        """Whether anything but an import binds it, in any scope."""
        module = self._module
        stored = any(type(each.ctx) is ast.Store for each in module.names_by_id.get(name, ()))
        functions = (x for x in module.nodes(ast.FunctionDef) if not module.method_class(x))
        return (
            stored
            or any(each.arg == name for each in module.nodes(ast.arg))
            or any(each.name == name for each in functions)
            or any(each.name == name for each in module.nodes(ast.ClassDef))
        )

    def _comes_late(self, name: str) -> bool:
        """Whether the file works with TensorFlow, under another name, above its first `name`."""
        module = self._module
        mentions = (*module.globals.bindings.get(name, ()), *module.names_by_id.get(name, ()))
        first = min((getattr(node, "lineno", 0) for node in mentions), default=0)
        uses = (node for node, _ in self._project.tf_references(module) if node.lineno < first)
        return any(isinstance(module.parent(node), ast.Call) for node in uses)


def from_import(dotted: str, names: list[str], unit: str) -> str:
    line = f"from {dotted} import {', '.join(names)}"
    if len(line) <= layout.WIDTH:
        return line
    return f"from {dotted} import (\n" + "".join(f"{unit}{name},\n" for name in names) + ")"


def _insert(editor: Editor, dotted: str, line: str, *, last: bool) -> None:
    body = editor.module.tree.body
    start = 1 if ast.get_docstring(editor.module.tree) is not None else 0
    opening = _opening_imports(body[start:])
    ordinary = [node for node in opening if source_of(node) != "__future__"]
    if not ordinary:
        if anchor := opening or body[:start]:
            editor.insert_after(anchor[-1], f"\n{line}")
        else:
            editor.insert_above(body[0], f"{line}\n\n")
    elif _is_standard(dotted):
        standard = [node for node in ordinary if _is_standard(source_of(node))]
        if earlier := [node for node in standard if source_of(node) < dotted]:
            editor.insert_after(earlier[-1], line)
        else:
            editor.insert_above(ordinary[0], line if ordinary[0] in standard else f"{line}\n\n")
    else:
        final = ordinary[-1]
        own = last and source_of(final).partition(".")[0] in ("tensorflow", "numpy", "ray", "keras")
        own = own or (last and _is_standard(source_of(final)))
        editor.insert_after(final, f"\n{line}" if own else line)


def _opening_imports(body: list[ast.stmt]) -> list[ast.Import | ast.ImportFrom]:
    """The imports above the first definition. Scripts set up paths and variables between them."""
    found = []
    for place, node in enumerate(body):
        if isinstance(node, _IMPORTS):
            found.append(node)
        elif _is_switch(node) and _extends_path(body[place + 1 :]):
            continue  # the added module may be found only on that path
        elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.With | ast.For) or (
            any(source_of(seen).startswith("tensorflow") for seen in found)
            and not isinstance(node, ast.If | ast.Try)
            and "sys.path" not in ast.unparse(node)
        ):
            break
    return found


def _is_switch(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and bool(re.search(r"\.disable_\w+\(\)$", ast.unparse(node)))


def _extends_path(body: list[ast.stmt]) -> bool:
    following = next((node for node in body if not isinstance(node, _IMPORTS)), None)
    return following is not None and "sys.path" in ast.unparse(following)


def source_of(node: ast.Import | ast.ImportFrom) -> str:
    if isinstance(node, ast.Import):
        return node.names[0].name
    return "." * node.level + (node.module or "")


def _is_standard(dotted: str) -> bool:
    return dotted.partition(".")[0] in sys.stdlib_module_names


def aliased(name: str, alias: str) -> str:
    return name if name == alias else f"{name} as {alias}"
