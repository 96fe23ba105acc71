"""Read a tree, and tell how much of it is TF1. It shares no code with the tool that it measures."""

import ast
import contextlib
import functools
import json
import os
import pkgutil
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

_RUNS_OR_REGISTERS = re.compile(r"(sess|session)\.run$|register_variables$", re.IGNORECASE)
_TF1_IN_PYTHON_2 = re.compile(
    r"\btf1?\.(contrib|get_variable|placeholder|Session|variable_scope)\b"
)
# A variable store, or the splicing of graphs, needs at least one of these.
_MACHINERY = (
    *("variable_creator_scope", "ContextVar", "threading.local", "get_concrete_function"),
    *("_graph_def", "__internal__", "tensorflow.python", "tf.gradients(", "tf.Graph("),
)


class Code:
    """One file, or the code cells of a notebook."""

    def __init__(self, path: Path) -> None:
        self.raw = path.read_bytes()
        text = self.raw.decode("utf-8-sig", "replace")
        self.text = _cells(text) if path.suffix == ".ipynb" else text
        try:
            with warnings.catch_warnings(action="ignore"):
                self.tree: ast.Module | None = ast.parse(self.text)
        except (SyntaxError, ValueError, RecursionError):
            self.tree = None
        self._nodes = [*ast.walk(self.tree)] if self.tree else []
        self._calls = [node for node in self._nodes if isinstance(node, ast.Call)]

    def calls_of(self, *names: str) -> int:
        if self.tree is None:
            return sum(self.text.count(f"{name}(") for name in names)
        return sum(_dotted(call.func).rpartition(".")[2] in names for call in self._calls)

    @cached_property
    def is_tf1(self) -> bool:
        """It runs a session, registers variables, or names `compat.v1` or what TF2 lacks."""
        if self.tree is None:
            return bool(_TF1_IN_PYTHON_2.search(self.text))
        return (
            any(_RUNS_OR_REGISTERS.search(_dotted(call.func)) for call in self._calls)
            or any(word.arg == "feed_dict" for call in self._calls for word in call.keywords)
            or any(".compat.v1." in name or not _in_tf2(name) for name in self._tensorflow_names())
        )

    @cached_property
    def imports(self) -> dict[str, str]:
        found = {}
        for node in self._nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                found |= {each.asname or each.name: package + each.name for each in node.names}
        return found

    def _tensorflow_names(self) -> Iterator[str]:
        # RLlib's `try_import_tf` and star imports give these two without an import of their own.
        known = {"tf": "tensorflow", "tf1": "tensorflow.compat.v1", **self.imports}
        for node in self._nodes:
            if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
                first, *rest = _dotted(node).split(".")
                if known.get(first, "").partition(".")[0] == "tensorflow":
                    yield ".".join([known[first], *rest])


Tree = dict[str, Code]


def read_tree(folder: Path) -> Tree:
    names = (path.relative_to(folder) for path in sorted(folder.rglob("*")))
    return {
        name.as_posix(): Code(folder / name)
        for name in names
        if name.suffix in (".py", ".ipynb") and (folder / name).is_file()
        if not any(part.startswith(".") for part in name.parts)
    }


def is_plain(code: Code, added: Iterable[Code]) -> bool:
    """Whether it, and all that it reaches in the added files, does without machinery."""
    definitions = defaultdict(list)
    for statement in (each for module in added if module.tree for each in module.tree.body):
        definitions[_defined_by(statement)].append(statement)
    assert code.tree is not None
    reached: list[ast.AST] = [code.tree]
    wanted = [name.rpartition(".")[2] for name in code.imports.values()]
    for name in wanted:
        for statement in definitions.pop(name, ()):
            reached.append(statement)
            wanted += (each.id for each in ast.walk(statement) if isinstance(each, ast.Name))
    return not any(sign in text for text in map(ast.unparse, reached) for sign in _MACHINERY)


def _defined_by(statement: ast.stmt) -> str | None:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.Assign([ast.Name(name), *_]) | ast.AnnAssign(ast.Name(name)):
            return name
    return None


def _dotted(node: ast.AST) -> str:
    """It starts with a dot if no name is at its root."""
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


@functools.cache
def _in_tf2(name: str) -> bool:
    """The installed TensorFlow is asked."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # Some names are only attributes of the package, and some only modules to import.
    for spelling in (name.replace(".", ":", 1), name):
        with contextlib.suppress(AttributeError, ImportError):
            pkgutil.resolve_name(spelling)
            return True
    return False


def _cells(notebook: str) -> str:
    try:
        cells = json.loads(notebook)["cells"]
        code = "\n".join("".join(each["source"]) for each in cells if each["cell_type"] == "code")
    except (ValueError, KeyError, TypeError):
        return ""
    return re.sub(r"^([ \t]*)[%!].*", r"\1pass", code, flags=re.MULTILINE)
