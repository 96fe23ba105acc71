"""Reads from a project what an RLlib model is likely to be given: spaces, options, algorithm."""

from __future__ import annotations

import ast
import contextlib
import copy
import functools
import re
from collections.abc import Iterator
from typing import Any

from tfmigrate_rl.verify.reading.code import Code, dotted

SPACES = frozenset({"Box", "Discrete", "MultiDiscrete", "MultiBinary", "Dict", "Tuple", "Repeated"})
MAX_STATED, MAX_INLINING = 6, 12
_BUILTINS = frozenset({"np", "dict", "float", "int", "len", "range", "tuple", "list"})
_ROLES = (
    re.compile(r"(.*_)?obs?(ervation)?_space", re.I),
    re.compile(r"(.*_)?act(ion)?_space", re.I),
)
_CLASSIC_CONTROL = {
    "CartPole": ("Box(-4, 4, (4,))", "Discrete(2)"),
    "Acrobot": ("Box(-1, 1, (6,))", "Discrete(3)"),
    "MountainCar": ("Box(-1, 1, (2,))", "Discrete(3)"),
    "MountainCarContinuous": ("Box(-1, 1, (2,))", "Box(-1, 1, (1,))"),
    "Pendulum": ("Box(-1, 1, (3,))", "Box(-2, 2, (1,))"),
}
_OPTION_KEYS = ("custom_model_config", "custom_options")
_ALGORITHM = re.compile(
    r"""(?:agents|algorithms)(?:\.| import )(ppo|appo|impala|a3c|marwil|dqn|sac|ddpg)"""
    r"""\b(?!\.\w*model)"""
    r"""|["'](PPO|APPO|IMPALA|A[23]C|MARWIL|DQN|APEX|SAC|DDPG|TD3)["']"""
)
# The rule that sets the second of these has told the user of the first.
_KNOWS_KERAS_2 = re.compile(rb"TF_USE_LEGACY_KERAS|enable_rl_module_and_learner")
_WITHOUT_CRITIC = frozenset({"dqn", "apex", "sac", "ddpg", "td3"})


def hints(code: Code, path: str, name: str) -> dict[str, Any]:
    """Spaces are expressions that need only numpy and the names of the space classes."""
    if "ray" not in code.packages(code.closure([path])):
        return {}
    classes = _with_bases(code, path, name)
    nodes = [node for cls in classes for node in ast.walk(cls)]
    functions = [node for node in nodes if isinstance(node, ast.FunctionDef)]
    observed, options = (
        {path for each in functions for path in _paths(each, roots) if path}
        for roots in (("obs", "original_space"), (*_OPTION_KEYS, "**"))
    )
    calls = (_standalone(node, [code.tree(path)]) for node in nodes if _is_space(node))
    return {
        **_of_project(code),
        "observed": sorted(observed, key=repr),
        "spaces": list(dict.fromkeys(filter(None, calls))),
        "shapes": list(dict.fromkeys(filter(None, map(_shape, nodes)))),
        "option_names": sorted({str(path[0]) for path in options}),
        "repeated": any(getattr(node, "attr", "").startswith("unbatch_") for node in nodes),
    }


@functools.lru_cache(maxsize=4)
def _of_project(code: Code) -> dict[str, Any]:
    trees = [
        code.tree(p) for p, text in code.files.items() if re.search(rb"_space|ray", text, re.I)
    ]
    pairs = list(dict.fromkeys(pair for tree in trees for pair in _stated_spaces(tree)))
    text = b"\n".join(text for text in code.files.values() if b"ray" in text).decode("latin-1")
    algorithms = {(first or second).lower() for first, second in _ALGORITHM.findall(text)}
    return {
        "stated": [pair for pair in pairs if pair[1]][:MAX_STATED],
        "states_every_space": 0 < len(pairs) <= MAX_STATED and all(pair[1] for pair in pairs),
        "options": [options for tree in trees for options in _stated(tree, _OPTION_KEYS)],
        "needs_critic": not algorithms or not algorithms <= _WITHOUT_CRITIC,
        "uses_dqn": bool(algorithms & {"dqn", "apex"}),
        "graph_policy": bool(re.search(r"""framework["']?\W{0,4}(default=)?["']tf["']""", text)),
        "knows_keras_2": any(map(_KNOWS_KERAS_2.search, code.files.values())),
    }


def _with_bases(code: Code, path: str, name: str) -> list[ast.ClassDef]:
    known = {
        each: node
        for file in (*sorted(code.closure([path])), path)
        for each, node in code.definitions(file).items()
        if isinstance(node, ast.ClassDef)
    }
    found = [known[name]] if name in known else []
    for cls in found:
        bases = (known.get(dotted(base).rpartition(".")[2]) for base in cls.bases)
        found += [base for base in bases if base and base not in found]
    return found


def _stated_spaces(tree: ast.Module) -> Iterator[tuple[str | None, str | None]]:
    """Observation and action spaces that are set together. None for one that is computed."""
    for scope in ast.walk(tree):
        settings: list[tuple[str, ast.expr]] = []
        if isinstance(scope, ast.Dict):
            keys = (str(getattr(key, "value", "")) for key in scope.keys)
            settings = list(zip(keys, scope.values, strict=True))
        elif isinstance(scope, ast.Module | ast.ClassDef):
            settings = [(target.rpartition(".")[2], value) for target, value in _assignments(scope)]
        found = [[value for name, value in settings if role.fullmatch(name)] for role in _ROLES]
        # A model or wrapper that only keeps the space which it was given states nothing.
        for actions in (each for each in found[1] if not _is_passed_on(each, scope, tree)):
            observations = _standalone(found[0][0], [scope, tree]) if found[0] else None
            yield observations, _standalone(actions, [scope, tree])
        if isinstance(scope, ast.Constant) and re.fullmatch(r"[\w/]+-v\d+", str(scope.value)):
            yield _CLASSIC_CONTROL.get(str(scope.value).partition("-")[0], (None, None))


def _is_passed_on(value: ast.expr, *scopes: ast.AST) -> bool:
    name = dotted(value)
    is_set = any(target == name for scope in scopes for target, _ in _assignments(scope))
    return bool(_ROLES[1].fullmatch(name.rpartition(".")[2])) and not is_set


def _assignments(scope: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    """Those of a scope and of its functions, but not of the classes in it."""
    waiting = list(ast.iter_child_nodes(scope))
    for node in waiting:
        if isinstance(node, ast.Assign):
            yield from ((dotted(target), node.value) for target in node.targets if dotted(target))
        elif not isinstance(node, ast.ClassDef | ast.expr):
            waiting += ast.iter_child_nodes(node)


def _is_space(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and dotted(node.func).rpartition(".")[2] in SPACES


class _Computed(Exception):
    pass


class _Inliner(ast.NodeTransformer):
    """Puts in place of each name the one value that it is given."""

    def __init__(self, scopes: list[ast.AST], depth: int) -> None:
        self._scopes, self._depth = scopes, depth

    def visit_Name(self, node: ast.Name | ast.Attribute) -> ast.AST:
        name = dotted(node)
        start, _, rest = name.partition(".")
        if (last := name.rpartition(".")[2]) in SPACES:
            return ast.Name(last)
        if start in _BUILTINS or start == "numpy":
            return ast.parse(f"np.{rest}" if start == "numpy" else name, mode="eval").body
        for scope in self._scopes if name and self._depth < MAX_INLINING else ():
            names = (name, rest if start == "self" else name)
            values = [value for target, value in _assignments(scope) if target in names]
            if len(values) == 1:
                return _inlined(values[0], self._scopes, self._depth + 1)
            if values:
                break
        raise _Computed

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        return self.visit_Name(node) if dotted(node) else self.generic_visit(node)


def _inlined(value: ast.AST, scopes: list[ast.AST], depth: int = 0) -> ast.expr:
    whole: ast.expr = _Inliner(scopes, depth).visit(copy.deepcopy(value))
    return whole


def _standalone(value: ast.AST, scopes: list[ast.AST]) -> str | None:
    with contextlib.suppress(_Computed):
        whole = _inlined(value, scopes)
        return ast.unparse(whole) if _is_space(whole) else None
    return None


@functools.lru_cache(maxsize=4)
def environment_configs(code: Code) -> list[dict[str, Any]]:
    trees = [code.tree(path) for path, text in code.files.items() if b"env_config" in text]
    found = [config for tree in trees for config in _stated(tree, ("env_config",)) if config]
    return [x for place, x in enumerate(found) if x not in found[:place]][:MAX_STATED]


def _stated(tree: ast.Module, keys: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    """The constant entries of each dict that is stored under one of these keys or names."""
    for node in ast.walk(tree):
        pairs: list[tuple[ast.expr | None, ast.expr]] = []
        if isinstance(node, ast.Dict):
            pairs = list(zip(node.keys, node.values, strict=True))
        elif isinstance(node, ast.Assign):
            pairs = [(getattr(node.targets[0], "slice", node.targets[0]), node.value)]
        for key, value in pairs:
            name = key.value if isinstance(key, ast.Constant) else getattr(key, "id", None)
            if name in keys and isinstance(value, ast.Dict):
                yield dict(_constants(value, tree))


def _constants(display: ast.Dict, tree: ast.Module) -> Iterator[tuple[str, Any]]:
    for name, item in zip(display.keys, display.values, strict=True):
        with contextlib.suppress(_Computed, ValueError, TypeError):
            literal = ast.literal_eval(_inlined(item, [tree]))
            if isinstance(name, ast.Constant) and not isinstance(literal, set | bytes):
                yield str(name.value), literal


def _shape(node: ast.AST) -> tuple[int, ...] | None:
    sizes = [getattr(part, "value", 0) for part in getattr(node, "elts", ())]
    fits = isinstance(node, ast.Tuple) and len(sizes) <= 3
    return tuple(sizes) if fits and all(type(n) is int and n > 0 for n in sizes) else None


Path = tuple[str | int, ...]


def _paths(function: ast.FunctionDef, roots: tuple[str, ...]) -> Iterator[Path]:
    """Every chain of constant subscripts from one of `roots`, seen through local names."""
    rest = function.args.kwarg
    names: dict[str, Path] = {rest.arg: ()} if rest and "**" in roots else {}

    def path_of(node: ast.AST) -> Path | None:
        match node:
            case ast.Name(name):
                return names.get(name)
            case ast.Subscript(_, ast.Constant(key)) | ast.Attribute(_, key) if key in roots:
                return ()
            case ast.Call(_, [_, ast.Constant(key), *_]) if key in roots:
                return ()
            case ast.Attribute(whole, "spaces"):
                return path_of(whole)
            case ast.Subscript(whole, ast.Constant(str() | int() as key)):
                start = path_of(whole)
                return None if start is None else (*start, key)
        return None

    def bind(target: ast.AST, path: Path) -> Iterator[Path]:
        if isinstance(target, ast.Name):
            names[target.id] = path
        for index, part in enumerate(getattr(target, "elts", ())):
            yield (*path, index)
            yield from bind(part, (*path, index))

    for node in sorted(ast.walk(function), key=lambda n: getattr(n, "end_lineno", 0)):
        if isinstance(node, ast.Assign) and (path := path_of(node.value)) is not None:
            yield from bind(node.targets[0], path)
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            names.pop(node.targets[0].id, None)
        if isinstance(node, ast.Subscript) and (path := path_of(node)) is not None:
            yield path
