"""Assemble the added module from just the definitions that a project uses."""

import ast
import functools
import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from tfmigrate_rl.runtime import twins

HEADER = '"""Pieces that the TensorFlow 2 code of this project shares. Yours to edit."""\n'
_PARTS = Path(__file__).with_name("parts")
# Release f9853b3 left these out of a long module, where the project did not yet call them.
_ONCE_OPTIONAL = {"active", "reuse_variables", "trainable_variables", "global_variables"}


@dataclass(frozen=True)
class _Piece:
    text: str
    node: ast.AST
    origin: str | None = None
    """For an import, the module that it comes from."""

    @functools.cached_property
    def needs(self) -> frozenset[str]:
        nodes = [*ast.walk(self.node)]
        names = [each for each in nodes if isinstance(each, ast.Name)]
        local = {each.arg for each in nodes if isinstance(each, ast.arg)}
        local |= {each.id for each in names if isinstance(each.ctx, ast.Store)}
        return frozenset(each.id for each in names) - local


def render(names: Collection[str], existing: str | None = None) -> str:
    """The module that defines `names`. An `existing` one is only ever added to."""
    return _rendered(frozenset(names), existing)


@functools.lru_cache(maxsize=256)
def _rendered(names: frozenset[str], existing: str | None) -> str:
    pieces = _pieces()
    present = defined_names(existing or "")
    wanted = _with_needs([*names], present)
    paired = twins.missing(wanted | present, existing or "")
    wanted |= _with_needs([twin for twin in paired.values() if twin in pieces], present)
    chosen = [piece for name, piece in pieces.items() if name in wanted]
    body = "".join(f"\n\n{piece.text}" for piece in chosen if piece.origin is None)
    body += twins.bindings(paired)
    imports = _import_block([piece for piece in chosen if piece.origin is not None])
    if existing is None:
        return f"{HEADER}\nfrom __future__ import annotations\n\n{imports}{body}"
    existing = _with_omitted_methods(existing)
    lines = existing.splitlines(keepends=True)
    top = [n for n in ast.parse(existing).body if isinstance(n, ast.Import | ast.ImportFrom)]
    split = (top[-1].end_lineno or 0) if top else 0
    return "".join([*lines[:split], imports, *lines[split:], body])


def brings(names: Collection[str], wanted: str) -> bool:
    """Whether a module that defines `names` has `wanted` too."""
    return wanted in _with_needs([name for name in names if name in _pieces()], set())


def definitions() -> dict[str, ast.AST]:
    return {name: piece.node for name, piece in _pieces().items()}


def _with_needs(names: list[str], present: set[str]) -> set[str]:
    pieces, wanted = _pieces(), set[str]()
    for name in names:
        if name not in wanted and name not in present:
            wanted.add(name)
            names += pieces[name].needs & pieces.keys()
    return wanted


def _with_omitted_methods(text: str) -> str:
    lines = text.splitlines(keepends=True)
    for node in reversed(ast.parse(text).body):
        if isinstance(node, ast.ClassDef) and (piece := _pieces().get(node.name)):
            omitted = _ONCE_OPTIONAL - {name for each in node.body for name in _names_of(each)}
            source = piece.text.splitlines(keepends=True)
            methods = (
                "\n" + _definition(each, source).text
                for each in ast.walk(ast.parse(piece.text))
                if isinstance(each, ast.FunctionDef) and each.name in omitted
            )
            lines.insert(node.end_lineno or 0, "".join(methods))
    return "".join(lines)


def defined_names(text: str) -> set[str]:
    return {name for node in ast.parse(text).body for name in _names_of(node)}


def _import_block(pieces: list[_Piece]) -> str:
    groups = []
    for standard in (True, False):
        plain, named = [], dict[str, list[str]]()
        for piece in pieces:
            origin = piece.origin or ""
            if (origin.partition(".")[0] in sys.stdlib_module_names) is not standard:
                continue
            if piece.text.startswith("import "):
                plain.append(piece.text + "\n")
            else:
                named.setdefault(origin, []).append(piece.text)
        froms = [f"from {key} import {', '.join(sorted(named[key]))}\n" for key in sorted(named)]
        groups.append("".join([*sorted(plain), *froms]))
    return "\n".join(filter(None, groups))


@functools.cache
def _pieces() -> dict[str, _Piece]:
    """Every top-level definition, each file's after those of the files that it imports.

    Those for graph programs come last, where they are easily deleted.
    """
    found: dict[str, _Piece] = {}
    done: set[str] = set()

    def read(stem: str) -> None:
        if stem in done:
            return
        done.add(stem)
        text = (_PARTS / f"{stem}.py").read_text(encoding="utf-8")
        lines = text.splitlines(keepends=True)
        for node in ast.parse(text).body:
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith(__package__):
                read((node.module or "").rpartition(".")[2])
            elif isinstance(node, ast.Import | ast.ImportFrom):
                found.update(_imports(node))
            else:
                for name in _names_of(node):
                    if name in found:
                        raise AssertionError(f"support name {name} is defined twice")
                    found[name] = _definition(node, lines)

    for path in sorted(_PARTS.glob("[!_]*.py"), key=lambda path: ("graph_" in path.name, path)):
        read(path.stem)
    return found


def _imports(node: ast.Import | ast.ImportFrom) -> dict[str, _Piece]:
    pieces = {}
    for alias, name in zip(node.names, _names_of(node), strict=True):
        if isinstance(node, ast.Import):
            pieces[name] = _Piece(f"import {ast.unparse(alias)}", alias, alias.name)
        elif node.module != "__future__":
            pieces[name] = _Piece(ast.unparse(alias), alias, node.module)
    return pieces


def _definition(node: ast.stmt, lines: list[str]) -> _Piece:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1
    while lines[first - 1].startswith("#"):
        first -= 1
    return _Piece("".join(lines[first : node.end_lineno]), node)


def _names_of(node: ast.stmt) -> list[str]:
    match node:
        case ast.FunctionDef() | ast.ClassDef():
            return [node.name]
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
        case ast.Import() | ast.ImportFrom():
            return [alias.asname or alias.name.partition(".")[0] for alias in node.names]
    return []
