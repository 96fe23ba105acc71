"""Which statements a migration changed, and which of them have not yet been run."""

from __future__ import annotations

import ast
import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field

from tfmigrate_rl.model.verdicts import SUPPORT_MODULE
from tfmigrate_rl.probe.steering.sites import BLOCKS
from tfmigrate_rl.verify.reading.code import Code, Definition, dotted
from tfmigrate_rl.verify.reading.op_spellings import only_wraps, same_ops
from tfmigrate_rl.verify.reading.spare_sessions import spare_sessions
from tfmigrate_rl.verify.reading.statement_texts import Texts, statement_texts

_NEVER_NEEDED = (ast.Pass, ast.Raise, ast.Global, ast.Nonlocal, ast.Try, ast.ExceptHandler)
_NO_WORK = re.compile(r"import tensorflow( as \w+)?|([\w.]*[._])?sess(ion)?\.close\(\)")
_IMPORT_OF_FLAGS = f"from {SUPPORT_MODULE.removesuffix('.py')} import lazy_flags"


@dataclass(frozen=True)
class Statement:
    """A simple statement, or the head of a compound one."""

    path: str
    lines: range
    owner: tuple[str, ...]
    text: str
    node: ast.stmt = field(default_factory=ast.Pass, compare=False)


class Coverage:
    def __init__(self) -> None:
        self._lines: dict[str, set[int]] = defaultdict(set)
        self.excused: Set[Statement] = frozenset()
        """Those that need not run."""

    def add(self, places: Iterable[str]) -> None:
        for path, _, line in (place.rpartition(":") for place in places):
            self._lines[path].add(int(line))

    def ran(self, path: str, lines: Iterable[int]) -> bool:
        return not self._lines[path].isdisjoint(lines)

    def loaded(self, path: str) -> bool:
        return bool(self._lines[path])

    def entered(self, path: str, definition: Definition) -> bool:
        """Whether a function, or any method of a class, was called."""
        functions = [node for node in ast.walk(definition) if isinstance(node, ast.FunctionDef)]
        spans = [range(f.body[0].lineno, (f.end_lineno or 0) + 1) for f in functions]
        return any(self.ran(path, span) for span in spans)


class Changes:
    def __init__(self, old: Code, new: Code, paths: Iterable[str]) -> None:
        self.paths = [path for path in paths if old.files.get(path) != new.files.get(path)]
        self.written: list[Statement] = []
        self.removed: list[Statement] = []
        # Removed with nothing in their place, so only the original can show what they did.
        self.dropped: list[tuple[Statement, Statement]] = []
        self.replaced: list[tuple[list[Statement], list[Statement]]] = []
        self.unchanged: list[tuple[Statement, Statement]] = []
        self.respelled: set[Statement] = set()
        for path in self.paths:
            if path.rpartition("/")[2] != SUPPORT_MODULE:
                trees = old.tree(path), new.tree(path)
                moved = _same_inner_functions(*trees)
                sides = zip(trees, statement_texts(old, new, path), strict=True)
                added = _builders(trees[1]) - _builders(trees[0])
                self._compare(*(list(_walk(x, path, (), moved, added, y)) for x, y in sides))
        idle = {(path, line) for path in self.paths for line in spare_sessions(old, new, path)}
        self.dropped = [x for x in self.dropped if (x[0].path, x[0].lines.start) not in idle]

    @property
    def are_spellings(self) -> bool:
        return not (self.written or self.removed)

    def _compare(self, before: list[Statement], after: list[Statement]) -> None:
        keys = [[(s.owner, s.text) for s in side] for side in (before, after)]
        owners = {statement.owner for statement in after}
        matcher = difflib.SequenceMatcher(None, keys[0], keys[1], autojunk=False)
        for tag, start, end, new_start, new_end in matcher.get_opcodes():
            if tag == "equal":
                self.unchanged += zip(before[start:end], after[new_start:new_end], strict=True)
            else:
                self.written += after[new_start:new_end]
                self.removed += before[start:end]
                self.respelled.update(filter(_imports_flags, after[new_start:new_end]))
            if tag == "replace":
                self.replaced.append((before[start:end], after[new_start:new_end]))
                for stretch in (self.replaced[-1], *_by_owner(*self.replaced[-1])):
                    self.respelled.update(_only_respelled(*stretch))
                emptied = set(map(_emptied, before[start:end])) - {""}
                self.respelled.update(x for x in after[new_start:new_end] if _emptied(x) in emptied)
            if tag == "delete" and after:
                near = after[max(0, new_start - 1)]
                gone = (s for s in before[start:end] if not _does_no_work(s.node))
                self.dropped += [(s, near) for s in gone if s.owner in owners]

    def of_unread_fields(self, code: Code) -> set[str]:
        """Each `path:line` of a written statement that only sets a field which nothing reads."""
        own = (path for path in code.files if not path.endswith(SUPPORT_MODULE))
        nodes = [x for path in own for x in ast.walk(code.tree(path))]
        named = {x.attr for x in nodes if isinstance(x, ast.Attribute) and type(x.ctx) is ast.Load}
        if any(getattr(x, "id", "") == "getattr" for x in nodes):
            named |= {str(x.value) for x in nodes if isinstance(x, ast.Constant)}
        found = set()
        for each in self.written:
            match each.node:
                case ast.Assign([ast.Attribute(attr=name)]) if name not in named:
                    found |= {f"{each.path}:{line}" for line in each.lines}
        return found

    def is_written(self, place: str) -> bool:
        path, _, line = place.rpartition(":")
        is_support = path.rpartition("/")[2] == SUPPORT_MODULE
        return is_support or any(s.path == path and int(line) in s.lines for s in self.written)

    def unexecuted(self, old: Coverage, new: Coverage) -> list[Statement]:
        """In the migrated code. A dropped statement is shown by the one before its place."""
        return self.unexecuted_writes(new) + [near for gone, near in self.unexecuted_drops(old)]

    def unexecuted_writes(self, new: Coverage) -> list[Statement]:
        return [s for s in self.written if not (s in new.excused or new.ran(s.path, s.lines))]

    def unexecuted_drops(self, old: Coverage) -> list[tuple[Statement, Statement]]:
        return [(gone, near) for gone, near in self.dropped if not old.ran(gone.path, gone.lines)]


def _by_owner(
    before: list[Statement], after: list[Statement]
) -> Iterator[tuple[list[Statement], list[Statement]]]:
    for owner in {each.owner for each in before}:
        yield [x for x in before if x.owner == owner], [x for x in after if x.owner == owner]


def _only_respelled(before: list[Statement], after: list[Statement]) -> list[Statement]:
    """Those that stand where they stood, and call the same ops."""
    frames = {
        built: builder
        for builder in after
        for built in after
        if built.owner == builder.owner and only_wraps(builder.node, built.node)
    }
    inner = {(*x.owner, vars(x.node)["name"]): x.owner for x in frames.values()}
    returns = [x for x in after if x.owner in inner and isinstance(x.node, ast.Return)]
    framing = [*frames, *frames.values(), *returns]
    after = [each for each in after if not (each in framing or _imports_flags(each))]
    if len(before) != len(after):
        return []
    same = [
        new
        for old, new in zip(before, after, strict=True)
        if old.owner == inner.get(new.owner, new.owner) and same_ops(old.node, new.node)
    ]
    return same + framing * (bool(same) and same == after)


def _emptied(statement: Statement) -> str:
    """`cost` for `self.cost = None`, which in a builder is `cost = None`."""
    match statement.node:
        case ast.Assign([ast.Name(name) | ast.Attribute(attr=name)], ast.Constant(None)):
            return name
    return ""


def _imports_flags(statement: Statement) -> bool:
    node = statement.node
    return isinstance(node, ast.ImportFrom) and ast.unparse(node) == _IMPORT_OF_FLAGS


def _does_no_work(node: ast.stmt) -> bool:
    return isinstance(node, ast.Import | ast.Expr) and bool(_NO_WORK.fullmatch(ast.unparse(node)))


def _same_inner_functions(old: ast.Module, new: ast.Module) -> set[ast.AST]:
    """Their bodies are unchanged, even where the code around them has moved into a function."""
    sides = [list(_inner_functions(tree)) for tree in (old, new)]
    counts = [Counter(key for key, _ in side) for side in sides]
    return {node for side in sides for key, node in side if counts[0][key] == counts[1][key]}


def _inner_functions(parent: ast.AST, owner: str = "") -> Iterator[tuple[str, ast.AST]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.FunctionDef):
            inner = (x for x in ast.walk(node) if isinstance(x, ast.FunctionDef) and x is not node)
            yield from ((f"{owner}.{node.name} {ast.dump(each)}", each) for each in inner)
        elif isinstance(node, ast.stmt):
            yield from _inner_functions(node, getattr(node, "name", owner))


def _builders(tree: ast.Module) -> set[str]:
    calls = (x for x in ast.walk(tree) if isinstance(x, ast.Call) and x.args)
    return {dotted(each.args[0]) for each in calls if dotted(each.func) == "functions_of"}


def _walk(
    parent: ast.AST,
    path: str,
    owner: tuple[str, ...],
    unchanged: Set[ast.AST],
    builders: Set[str],
    texts: Texts,
) -> Iterator[Statement]:
    for node in (child for block in BLOCKS for child in getattr(parent, block, ())):
        is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        is_fallback = isinstance(parent, ast.ExceptHandler) and "Import" in type(node).__name__
        is_needed = not (is_text or is_fallback or isinstance(node, _NEVER_NEEDED))
        if isinstance(node, ast.stmt) and is_needed:
            yield Statement(path, _head_lines(node), owner, texts[node], node)
        is_definition = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        if node not in unchanged:
            # A function is the same one where the code around it has been put into a builder.
            around = owner[:-1] if len(owner) > 1 and owner[-1] in builders else owner
            inner = (*around, vars(node)["name"]) if is_definition else owner
            yield from _walk(node, path, inner, unchanged, builders, texts)


def _head_lines(node: ast.stmt) -> range:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    body = getattr(node, "body", None)
    last = max(node.lineno, body[0].lineno - 1) if body else node.end_lineno or node.lineno
    return range(first, last + 1)
