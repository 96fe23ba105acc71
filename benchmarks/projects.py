"""Migrate copies of whole projects, and measure the result beside tf_upgrade_v2's.

python -m benchmarks.projects FOLDER... [--verify] [--keep DIR]
"""

import argparse
import ast
import difflib
import io
import json
import shutil
import subprocess
import sys
import tempfile
import time
import tokenize
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tfmigrate_rl.analysis.loading import load
from tfmigrate_rl.analysis.tf_api import tf1_uses
from tfmigrate_rl.editing.support_placement import NAME as SUPPORT
from tfmigrate_rl.engine import planner
from tfmigrate_rl.engine.applying import write
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.model.verdicts import Candidate, VerifierSettings
from tfmigrate_rl.rules.fallback.restoring import restored
from tfmigrate_rl.verify.verifier import Verifier

Tree = dict[str, bytes]


@dataclass
class Run:
    """What a tool said about one pass over a tree."""

    crashes: list[str] = field(default_factory=list)
    refusals: Counter[str] = field(default_factory=Counter)
    verdicts: Counter[str] = field(default_factory=Counter)


Tool = Callable[[Path, VerifierSettings | None], Run]


def ours(target: Target) -> Tool:
    """Every change is written, whatever its verdict, so that all of them are measured."""

    def run(folder: Path, settings: VerifierSettings | None) -> Run:
        plan = planner.plan([folder], target, jobs=1)
        result = Run([str(error) for error in plan.errors if "fault in this tool" in str(error)])
        result.refusals.update(each.refusal.name for each in plan.findings if each.refusal)
        if settings:
            candidates = [Candidate(c.root, plan.files([c, *c.needs])) for c in plan.changes]
            with Verifier(settings) as verifier:
                result.verdicts.update(each.verdict.value for each in verifier.changes(candidates))
        write(plan, plan.changes)
        return result

    return run


def upgrade_script(executable: str) -> Tool:
    def run(folder: Path, settings: VerifierSettings | None) -> Run:
        command = [executable, "--intree", str(folder), "--inplace"]
        with tempfile.TemporaryDirectory() as scratch:
            done = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
        return Run(done.stderr.strip().splitlines()[-1:] if done.returncode else [])

    return run


def read_tree(folder: Path) -> Tree:
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.py")}


def count_sites(folder: Path) -> tuple[int, int]:
    """Uses of TF1, `compat.v1` and its stand-ins included, and the `variable_scope`s among them."""
    names = [
        name
        for project in map(restored, load([folder]))
        for module in project
        if module.path.suffix == ".py" and module.path.stem != SUPPORT
        for _, name in tf1_uses(project, module)
    ]
    return len(names), names.count("tf.variable_scope")


def lines_changed(before: Tree, after: Tree) -> int:
    """Added lines plus removed lines."""
    total = 0
    for name in changed_files(before, after):
        old, new = (tree.get(name, b"").splitlines() for tree in (before, after))
        kept = difflib.SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
        total += len(old) + len(new) - 2 * sum(block.size for block in kept)
    return total


def changed_files(before: Tree, after: Tree) -> list[str]:
    return sorted(name for name, raw in after.items() if before.get(name) != raw)


def compiles(raw: bytes) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(raw, "file", "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return False
    return True


def undefined_names(folder: Path) -> set[str]:
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--exit-zero"]
    command += ["--select=F821", "--ignore-noqa", "--no-respect-gitignore", "--output-format=json"]
    found = json.loads(subprocess.check_output([*command, str(folder)], stderr=subprocess.DEVNULL))
    undefined = (each for each in found if each["code"] == "F821")
    return {f"{Path(e['filename']).relative_to(folder)}: {e['message']}" for e in undefined}


def lost_comments(old: bytes, new: bytes) -> list[str]:
    """Comments that are gone, though the statement that they stood in or above is still there."""
    left = Counter(text for _, text in _comments(new))
    comments = list(_comments(old))
    gone = Counter(text for _, text in comments) - left
    if not gone:
        return []
    before, after = _statements(old), [text for _, text in _statements(new)]
    lost = []
    for line, text in comments:
        owner = next((code for last, code in before if last >= line), None)
        if gone[text] and owner and difflib.get_close_matches(owner, after, 1, cutoff=0.8):
            gone[text] -= 1
            lost.append(f"{line}: {text}")
    return lost


def _comments(raw: bytes) -> Iterator[tuple[int, str]]:
    for token in tokenize.tokenize(io.BytesIO(raw).readline):
        if token.type == tokenize.COMMENT:
            yield token.start[0], token.string.strip()


def _statements(raw: bytes) -> list[tuple[int, str]]:
    """The last line and the code of each simple statement, and of each compound one's head."""
    with warnings.catch_warnings(action="ignore"):
        nodes = [node for node in ast.walk(ast.parse(raw)) if isinstance(node, ast.stmt)]
    found = []
    for node in nodes:
        last = node.lineno if hasattr(node, "body") else node.end_lineno or node.lineno
        found.append((last, ast.unparse(node).partition("\n")[0]))
    return sorted(found)


@dataclass
class Measured:
    run: Run
    seconds: float
    sites: tuple[int, int]
    scopes: tuple[int, int]
    lines: int
    faults: dict[str, list[str]]
    """What must be empty, by heading."""

    def column(self) -> dict[str, str]:
        cells = {
            "TF1 sites": "{} -> {}".format(*self.sites),
            "variable_scope sites": "{} -> {}".format(*self.scopes),
            "lines changed": str(self.lines),
            **{heading: str(len(found)) for heading, found in self.faults.items()},
            "seconds": f"{self.seconds:.0f}",
        }
        cells |= {f"verdict {name}": str(n) for name, n in self.run.verdicts.most_common()}
        return cells | {f"declined {name}": str(n) for name, n in self.run.refusals.most_common()}


def measure(
    source: Path, copy: Path, tool: Tool, settings: VerifierSettings | None = None
) -> Measured:
    shutil.copytree(source, copy, ignore=shutil.ignore_patterns(".git", "__pycache__", "*.ipynb"))
    # A marker of its own keeps the copy apart from whatever lies around it.
    (copy / ".git").mkdir()
    before, sites, undefined = read_tree(copy), count_sites(copy), undefined_names(copy)
    began = time.perf_counter()
    run = tool(copy, settings)
    seconds = time.perf_counter() - began
    after, left = read_tree(copy), count_sites(copy)
    written = [name for name in changed_files(before, after) if compiles(before.get(name, b""))]
    broken = [name for name in written if not compiles(after[name])]
    faults = {
        "crashes": run.crashes,
        "files that do not compile": broken,
        "new undefined names": sorted(undefined_names(copy) - undefined),
        "comments lost": [
            f"{name}:{comment}"
            for name in written
            if name in before and name not in broken
            for comment in lost_comments(before[name], after[name])
        ],
    }
    tool(copy, None)
    faults["files a second run changes"] = changed_files(after, read_tree(copy))
    lines = lines_changed(before, after)
    return Measured(run, seconds, (sites[0], left[0]), (sites[1], left[1]), lines, faults)


def report(name: str, results: dict[str, Measured]) -> str:
    columns = [each.column() for each in results.values()]
    rows = [[name, *results], ["---"] * (len(results) + 1)]
    for heading in dict.fromkeys(heading for column in columns for heading in column):
        rows.append([heading, *(column.get(heading, "") for column in columns)])
    details = [
        f"{tool}, {heading}: {fault}"
        for tool, measured in results.items()
        for heading, found in measured.faults.items()
        for fault in found[:10]
    ]
    return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), "", *details, ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--tools", nargs="+", choices=("native", "fallback", "tf_upgrade_v2"))
    parser.add_argument("--verify", action="store_true", help="count verdicts; runs the code")
    parser.add_argument("--python")
    parser.add_argument("--baseline-python")
    parser.add_argument("--keep", type=Path, help="a new folder for the results, by tool")
    options = parser.parse_args()
    tools = {
        "native": ours(Target()),
        "fallback": ours(Target(compat_fallback=True)),
        "tf_upgrade_v2": upgrade_script(str(Path(sys.executable).with_name("tf_upgrade_v2"))),
    }
    settings = VerifierSettings(options.python, options.baseline_python) if options.verify else None
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        for folder in map(Path.resolve, options.folders):
            home = (options.keep or Path(scratch)).resolve()
            results = {
                name: measure(folder, home / name / folder.name, tools[name], settings)
                for name in options.tools or tools
            }
            print(report(folder.name, results), flush=True)
            results.pop("tf_upgrade_v2", None)
            failed |= any(any(each.faults.values()) for each in results.values())
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
