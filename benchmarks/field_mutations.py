"""Plant mistakes in the tool's own migrations of real projects, and count those it would write.

python -m benchmarks.field_mutations FOLDER... [--per-project 9] [--seed 0] [--only TEXT]
"""

import argparse
import ast
import copy
import importlib.util
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from benchmarks.mutations import harmless, result_of
from tests.verify.mutations import activation, replaced
from tfmigrate_rl.analysis.python_2.porting import ported
from tfmigrate_rl.engine import planner
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.model.verdicts import SUPPORT_MODULE, Candidate, VerifierSettings
from tfmigrate_rl.verify.verifier import Verifier

OPTIMIZERS = ("Adam", "RMSProp", "GradientDescent", "Momentum", "Adagrad")
DRAWS = ("truncated_normal", "uniform", "normal")


class Mutant(NamedTuple):
    name: str
    kind: str
    candidate: Candidate


def edits(node: ast.AST, is_new: bool) -> Iterator[tuple[str, str]]:
    """Kinds of mistake, each with the code to put in the node's place."""
    text = ast.unparse(node)
    called = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
    yield from (
        ("activation", code) for code in activation(node) if isinstance(node, ast.Attribute)
    )
    if isinstance(node, ast.Call) and called in OPTIMIZERS and node.args:
        yield "learning rate", text.replace("(", "(1.1 * ", 1)
    if called.startswith("tf.random.") and called.endswith(DRAWS):
        yield "scale of a draw", f"1.2 * {text}"
    if called == "tf.matmul":
        yield "gradient cut", f"(0 * {text} + tf.stop_gradient({text}))"
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add) and "tf.matmul" in text:
        yield "term dropped", f"({ast.unparse(node.left)} + 0 * ({ast.unparse(node.right)}))"
    if called in ("tf.square", "tf.math.squared_difference"):
        yield "loss", f"tf.sqrt(1e-6 + {text})"
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and is_new:
        name = ast.unparse(node.value.func)
        if any(word in name for word in ("train", "optim", "update", "replace", "restore")):
            yield "run dropped", f"False and {text}"
            yield from [] if "restore" in name else [("run doubled", f"{text}\n{text}")]
    is_run = isinstance(node, ast.Call) and is_new and called.startswith("self.")
    if is_run and node.args and isinstance(node.args[0], ast.Name | ast.Subscript):
        halved = copy.deepcopy(node)
        code = f"0.5 * __import__('numpy').asarray({ast.unparse(node.args[0])})"
        halved.args[0] = ast.parse(code, mode="eval").body
        yield "feed", ast.unparse(halved)


def original(path: Path) -> ast.Module:
    text = importlib.util.decode_source(path.read_bytes())
    try:
        return ast.parse(text)
    except SyntaxError:
        module = ported(path, text)
        if module is None:
            raise
        return module.tree


def mutants(folder: Path) -> Iterator[Mutant]:
    plan = planner.plan([folder], Target(None))
    for change in plan.changes:
        files = plan.files([change, *change.needs])
        for path in (p for p in change.contents if p.suffix == ".py" and p.name != SUPPORT_MODULE):
            tree = ast.parse(files[path])
            before = {ast.dump(node) for node in ast.walk(original(path))}
            for place, node in enumerate(ast.walk(tree)):
                for kind, code in edits(node, ast.dump(node) not in before):
                    where = f"{path.relative_to(folder.parent)}:{node.lineno}:{node.col_offset}"
                    mutated = files | {path: replaced(tree, place, code).encode()}
                    yield Mutant(f"{where} {kind}", kind, Candidate(change.root, mutated))


def sample(folder: Path, count: int, seed: int) -> list[Mutant]:
    """The kinds take turns."""
    by_kind = defaultdict(list)
    for mutant in mutants(folder):
        by_kind[mutant.kind].append(mutant)
    ranked = []
    for kind, found in by_kind.items():
        generator = random.Random(f"{seed} {folder.name} {kind}")
        generator.shuffle(found)
        kept = [mutant for mutant in found if not mutant.name.startswith(harmless())]
        ranked += [(rank + generator.random(), mutant) for rank, mutant in enumerate(kept)]
    return [mutant for _, mutant in sorted(ranked, key=lambda pair: pair[0])[:count]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--per-project", type=int, default=9)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", default=[""], help="parts of mutants' names")
    options = parser.parse_args()
    chosen = [
        mutant
        for folder in options.folders
        for mutant in sample(folder.resolve(), options.per_project, options.seed)
        if any(part in mutant.name for part in options.only)
    ]
    counts: Counter[str] = Counter()
    with (
        Verifier(VerifierSettings(sys.executable, cache=False)) as verifier,
        ThreadPoolExecutor(2) as pool,
    ):
        outcomes = pool.map(lambda mutant: verifier.changes([mutant.candidate])[0], chosen)
        for mutant, outcome in zip(chosen, outcomes, strict=True):
            counts[result := result_of(outcome)] += 1
            print(f"{result:<11}{mutant.name}", flush=True)
    print(", ".join(f"{number} {result}" for result, number in counts.most_common()))
    raise SystemExit(counts["accepted"] > 0)


if __name__ == "__main__":
    main()
