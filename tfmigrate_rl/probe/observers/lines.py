"""Records which of the project's lines run, and the values that its functions end with.

Calls are compiled into the project's code. A trace function would slow all of TensorFlow's own
Python by a half.
"""

import ast
import builtins
import collections
import sys
from typing import Any, Callable, Dict, List, Optional, Set, Tuple

from .. import context
from ..context import internal, wrap
from ..steering.sites import head_lines, is_generator, statements_at

NAME = "_verifier_lines"
OWNERS = (ast.FunctionDef, ast.ClassDef)


class Lines:
    def __init__(self) -> None:
        self.step = -1
        self.count = 0
        self.on_call: List[Callable[[Any], None]] = []
        self.on_return: Optional[Callable[[Any, Any], None]] = None
        # The file and the lines of each statement, by its number.
        self._statements: List[Tuple[str, Set[int]]] = []
        self._hits: Set[Tuple[int, int]] = set()
        self._given: Dict[int, Any] = {}

    def install(self) -> None:
        wrap(internal("autograph.impl.api"), "_convert_actual", _keep_source_map)
        setattr(builtins, NAME, self)

    def mark(self, tree: ast.AST, filename: str) -> ast.AST:
        """Edits the tree in place. Its own nodes and their line numbers stay."""
        _Marker(self._statements, filename).visit(tree)
        return ast.fix_missing_locations(tree)

    def run_in(self, step: int) -> Set[Tuple[str, int]]:
        found = (self._statements[number] for at, number in list(self._hits) if at == step)
        return {(filename, line) for filename, lines in found for line in lines}

    def executed(self) -> Dict[int, List[str]]:
        """Places by step. Code that AutoGraph converted counts for the lines it came from."""
        found: Dict[int, List[str]] = collections.defaultdict(list)
        for step, number in list(self._hits):
            filename, lines = self._statements[number]
            found[step] += filter(None, (context.location(filename, line) for line in lines))
        return found

    # The marked code calls the rest.

    def hit(self, number: int) -> None:
        self.count += 1
        self._hits.add((self.step, number))

    def enter(self) -> None:
        for listener in self.on_call:
            listener(sys._getframe(1))

    def returning(self, value: Any) -> Any:
        self._given[id(sys._getframe(1))] = value
        return value

    def leave(self) -> None:
        frame = sys._getframe(1)
        value = self._given.pop(id(frame), None)
        if self.on_return is not None:
            self.on_return(frame, value)

    def yielding(self, value: Any) -> Any:
        if self.on_return is not None:
            self.on_return(sys._getframe(1), value)
        return value


class _Marker(ast.NodeTransformer):
    def __init__(self, statements: List[Tuple[str, Set[int]]], filename: str) -> None:
        self._statements = statements
        self._filename = filename
        # What AutoGraph generated has only its lines counted.
        self._has_results = bool(context.project_path(filename))
        self._is_watched = False

    def visit(self, node: Any) -> Any:
        is_text = isinstance(node, ast.Expr) and _is_text(node)
        if is_text or getattr(node, "module", None) == "__future__":
            return node
        outer = self._is_watched
        if isinstance(node, (*OWNERS, ast.AsyncFunctionDef)):
            self._is_watched = self._has_results and isinstance(node, OWNERS)
            self._is_watched &= not is_generator(node)
        self.generic_visit(node)
        if self._is_watched and isinstance(node, OWNERS):
            _watch(node)
        elif self._is_watched and isinstance(node, ast.Return) and node.value:
            node.value = _through("returning", node.value)
        elif self._has_results and isinstance(node, ast.Yield) and node.value:
            node.value = _through("yielding", node.value)
        self._is_watched = outer
        if not isinstance(node, ast.stmt):
            return node
        self._statements.append((self._filename, head_lines(node)))
        return [*statements_at("{}.hit({})".format(NAME, len(self._statements) - 1), node), node]


def _is_text(statement: Any) -> bool:
    """A docstring has to stay first."""
    return any(isinstance(vars(statement.value).get(field), str) for field in ("s", "value"))


def _watch(owner: Any) -> None:
    start = int(isinstance(owner.body[0], ast.Expr) and _is_text(owner.body[0]))
    text = "{0}.enter()\ntry: pass\nfinally: {0}.leave()".format(NAME)
    enter, block = statements_at(text, owner.body[0])
    block.body = owner.body[start:] or block.body
    owner.body[start:] = [enter, block]


def _through(method: str, value: Any) -> Any:
    call = statements_at("{}.{}()".format(NAME, method), value)[0].value
    call.args.append(value)
    return call


def _keep_source_map(convert: Any, *args: Any, **kwargs: Any) -> Any:
    converted = convert(*args, **kwargs)
    for generated, origin in converted.ag_source_map.items():
        place = context.location(origin.loc.filename, origin.loc.lineno)
        if place:
            context.origins.setdefault(generated.filename, {})[generated.lineno] = place
    return converted
