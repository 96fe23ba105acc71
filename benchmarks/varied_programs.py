"""Migrate seeded variations of session programs, with real TF 1.15 as the oracle.

python -m benchmarks.varied_programs --seeds 0:200 [--keep DIR] [--jobs N]
"""

import argparse
import ast
import copy
import functools
import json
import os
import random
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.session_programs.__main__ import seeds
from benchmarks.session_programs.judging.trial import Judge, Outcome, Trial
from benchmarks.session_programs.writing.generate import generate

CORPUS = Path(__file__).parents[1] / "corpus" / "sessions"
_UNSEEDED = ("rollout", "input-queues")
"""What these print hangs on chance or on a race."""
_SIMPLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.With)
_judge_of_this_process = functools.cache(Judge)


def _hidden(value: object) -> str:
    """Its value shows only in a run, as that of a flag or a config file does."""
    return f"json.loads({json.dumps(value)!r})"


def _statements(text: str, statement: ast.stmt) -> list[ast.stmt]:
    """`text`, with `statement` in the place of each `pass`."""

    class Filler(ast.NodeTransformer):
        def visit_Pass(self, node: ast.Pass) -> ast.stmt:
            return copy.deepcopy(statement)

    tree: ast.Module = Filler().visit(ast.parse(text))
    return tree.body


_AROUND_A_STATEMENT = (
    f"if {_hidden(True)}: pass",
    f"if {_hidden(False)}: pass\npass",
    f"for _turn in range({_hidden(1)}): pass",
    f"for _turn in range({_hidden(2)}): pass",
    f"if {_hidden(False)}: pass",
    "try: pass\nexcept KeyError: raise",
    "pass\npass",
    f"if {_hidden(True)}: pass\nelse: pass",
    f"while True:\n pass\n if {_hidden(True)}: break",
    "with contextlib.suppress(KeyError): pass",
)
_AROUND_A_VALUE = (
    "[{}][0]",
    "dict(key={})['key']",
    "(lambda value: value)({})",
    f"({{}} if {_hidden(True)} else None)",
    f"[None, {{}}][{_hidden(1)}]",
    f"[{{}} for _turn in range({_hidden(2)})][-1]",
)


def _blocks(tree: ast.AST) -> list[list[ast.stmt]]:
    owners = (node for node in ast.walk(tree) if not isinstance(node, ast.ClassDef))
    found = (getattr(node, field, None) for node in owners for field in ("body", "orelse"))
    return [each for each in found if isinstance(each, list) and each]


def _wrap_statement(tree: ast.Module, draw: random.Random) -> None:
    places = [(x, at) for x in _blocks(tree) for at in range(len(x)) if isinstance(x[at], _SIMPLE)]
    block, at = draw.choice(places)
    block[at : at + 1] = _statements(draw.choice(_AROUND_A_STATEMENT), block[at])


def _swap_statements(tree: ast.Module, draw: random.Random) -> None:
    places = [(x, at) for x in _blocks(tree) for at in range(1, len(x))]
    block, at = draw.choice([(x, at) for x, at in places if isinstance(x[at], _SIMPLE)])
    block[at - 1], block[at] = block[at], block[at - 1]


def _replace(tree: ast.Module, old: ast.expr, new: str) -> None:
    class Replacer(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            return ast.parse(new, mode="eval").body if node is old else self.generic_visit(node)

    Replacer().visit(tree)


def _arguments(tree: ast.Module) -> list[ast.expr]:
    calls = [x for x in ast.walk(tree) if isinstance(x, ast.Call)]
    calls = [x for x in calls if ast.unparse(x.func) not in ("print", "json.loads")]
    given = [x for call in calls for x in (*call.args, *(each.value for each in call.keywords))]
    given += [x.value for x in ast.walk(tree) if isinstance(x, ast.Assign | ast.Return) and x.value]
    return [each for each in given if not isinstance(each, ast.Starred)]


def _hide_constant(tree: ast.Module, draw: random.Random) -> None:
    constants = [each for each in _arguments(tree) if isinstance(each, ast.Constant)]
    constants = [each for each in constants if not isinstance(each.value, bytes)]
    weights = [1 if type(each.value) in (int, float) else 6 for each in constants]
    for chosen in draw.choices(constants, weights) if constants else ():
        _replace(tree, chosen, _hidden(chosen.value))


def _change_constant(tree: ast.Module, draw: random.Random) -> None:
    """A switch is turned over, or a name becomes another one of the program's, or starts as one."""
    constants = [each for each in _arguments(tree) if isinstance(each, ast.Constant)]
    if constants := [each for each in constants if isinstance(each.value, bool | str)]:
        chosen = draw.choice(constants)
        names = [each.value for each in constants if isinstance(each.value, str)]
        is_switch = isinstance(chosen.value, bool)
        value = not chosen.value if is_switch else draw.choice(names) + draw.choice(("", "_2"))
        _replace(tree, chosen, repr(value))


def _confuse_names(tree: ast.Module, draw: random.Random) -> None:
    """An argument becomes another one that stands near it."""
    names = [x for x in _arguments(tree) if isinstance(x, ast.Name | ast.Attribute)]
    names.sort(key=lambda each: each.lineno)
    if len(names) > 1:
        at = draw.randrange(1, len(names))
        _replace(tree, names[at], ast.unparse(draw.choice(names[max(at - 4, 0) : at])))


def _wrap_value(tree: ast.Module, draw: random.Random) -> None:
    chosen = draw.choice([x for x in _arguments(tree) if not isinstance(x, ast.Constant)])
    _replace(tree, chosen, draw.choice(_AROUND_A_VALUE).format(f"({ast.unparse(chosen)})"))


_EDITS: dict[Callable[[ast.Module, random.Random], None], int] = {
    _hide_constant: 5,
    _wrap_statement: 4,
    _change_constant: 2,
    _wrap_value: 2,
    _swap_statements: 1,
    _confuse_names: 1,
}


def original(seed: int) -> tuple[str, dict[str, str]]:
    """In turn one of the corpus and one of the generator's."""
    if seed % 2:
        return "generated", dict(generate(seed).files)
    scripts = [x for x in sorted(CORPUS.glob("*/src/main.py")) if x.parts[-3] not in _UNSEEDED]
    source = scripts[seed // 2 % len(scripts)].parent
    return source.parent.name, {x.name: x.read_text() for x in sorted(source.glob("*.py"))}


def vary(seed: int) -> tuple[str, dict[str, str]]:
    """A program's name, and its files with two to six edits, which may change what it does."""
    draw = random.Random(seed)
    title, files = original(seed)
    name = draw.choices([*files], [len(text) for text in files.values()])[0]
    tree = ast.parse(files[name])
    for edit in draw.choices([*_EDITS], [*_EDITS.values()], k=draw.randint(2, 6)):
        edit(tree, draw)
    return title, files | {name: f"import contextlib, json\n{ast.unparse(tree)}\n"}


def try_seed(tf1_python: str, folder: Path, seed: int) -> Trial:
    return _judge_of_this_process(tf1_python).try_program(vary(seed)[1], folder / str(seed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=seeds, default="0:200", help="such as 0:200 or 3,17,40:50")
    parser.add_argument("--keep", type=Path, help="leave each program here, as SEED/old and new")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--baseline-python", default=os.environ.get("TFMIGRATE_TF1_PYTHON"))
    options = parser.parse_args()
    if not options.baseline_python:
        parser.error("name real TF 1.15 with --baseline-python or $TFMIGRATE_TF1_PYTHON")
    counts: Counter[Outcome] = Counter()
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(options.jobs) as pool:
        folder = (options.keep or Path(scratch)).resolve()
        attempt = functools.partial(try_seed, options.baseline_python, folder)
        for seed, trial in zip(options.seeds, pool.map(attempt, options.seeds), strict=True):
            counts[trial.outcome] += 1
            if trial.outcome in (Outcome.WRONG, Outcome.TOOL_ERROR, Outcome.DECLINED):
                print(f"{trial.outcome}: seed {seed}, {vary(seed)[0]}: {trial.detail}", flush=True)
    print(", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome))
    raise SystemExit(counts[Outcome.WRONG] + counts[Outcome.TOOL_ERROR] > 0)


if __name__ == "__main__":
    main()
