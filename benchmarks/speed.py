"""CPU time beside other tools, and how time and memory grow. Linux or macOS.

python -m benchmarks.speed [PROJECT...] [--pyupgrade EXE] [--scaling] [--repeats N]

Each PROJECT is copied first. The tools take turns, and each one's least time is kept.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

TOOL = [sys.executable, "-m", "tfmigrate_rl"]
PARSE = """\
import ast, pathlib, sys, warnings
warnings.simplefilter("ignore")
for path in pathlib.Path(sys.argv[1]).rglob("*.py"):
    try:
        ast.parse(path.read_bytes())
    except SyntaxError:
        pass
"""
NETWORK = """

def network{n}(x, widths=({n}, 2)):
    \"\"\"A tower with a head.\"\"\"
    with tf.variable_scope("net{n}", reuse=tf.AUTO_REUSE):
        hidden = tf.layers.dense(x, 64, tf.tanh, name="hidden")
        logits = tf.layers.dense(hidden, 4, name="out")
    scale = tf.log(tf.to_float(sum(widths)))  # keeps the entropy in range
    return tf.reduce_sum(logits * scale, axis=1, keep_dims=True)
"""
HELPER = """

class Buffer{n}:
    def __init__(self, size={n}):
        self.items, self.size = [], size

    def add(self, item):
        self.items.append(item)
        if len(self.items) > self.size:
            del self.items[0]

    def mean(self):
        return sum(self.items) / max(len(self.items), 1)
"""
FILES_PER_PACKAGE = 70


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    mebibytes: float
    exit_code: int


def cost(command: Sequence[object], scratch: Path) -> Cost:
    """Counts the command and every process that it waits for."""
    # Installed tools have bytecode, and a clone may not.
    environment = os.environ | {"PYTHONPYCACHEPREFIX": str(scratch / "bytecode")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(list(map(str, command)), env=environment, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    memory = usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))
    return Cost(usage.ru_utime + usage.ru_stime, memory, process.returncode)


def ours(command: str, folder: Path, scratch: Path) -> Cost:
    found = cost([*TOOL, command, "--jobs", 1, folder], scratch)
    if found.exit_code != (command == "check"):
        sys.exit(f"`{command} {folder}` ended with {found.exit_code}, so its time means nothing")
    return found


def compare(project: Path, others: Mapping[str, str], repeats: int, scratch: Path) -> None:
    runs: dict[str, list[Cost]] = {}
    copy = scratch / "project" / project.name
    for _ in range(repeats):
        shutil.rmtree(copy.parent, ignore_errors=True)
        shutil.copytree(project, copy, ignore=shutil.ignore_patterns(".git", "__pycache__"))
        (copy / ".git").mkdir()
        files = sorted(copy.rglob("*.py"))
        lines = sum(path.read_bytes().count(b"\n") for path in files)
        turn = {
            "ast.parse": cost([sys.executable, "-c", PARSE, copy], scratch),
            "check": ours("check", copy, scratch),
            "diff": ours("diff", copy, scratch),
        }
        arguments = {
            "tf_upgrade_v2": [
                *("--intree", copy, "--outtree", copy.with_name("upgraded")),
                *("--reportfile", scratch / "report.txt", "--copyotherfiles", ""),
            ],
            "pyupgrade": ["--exit-zero-even-if-changed", *files],  # last: it writes in place
        }
        turn |= {n: cost([others[n], *arguments[n]], scratch) for n in arguments if n in others}
        for name, found in turn.items():
            runs.setdefault(name, []).append(found)
    print(f"{project}: {len(files)} files, {lines} lines")
    for name, best in ((name, min(found)) for name, found in runs.items()):
        ratio = best.seconds / min(runs["ast.parse"]).seconds
        failed = " (failed)" if name in others and best.exit_code else ""
        print(f"  {name:14}{best.seconds:6.2f} s{ratio:6.1f} x{best.mebibytes:6.0f} MiB{failed}")


def write_files(folder: Path, count: int, *, connected: bool) -> None:
    """Packages of 150-line files that import one another. Every fifth holds TF1 networks."""
    for n in range(count):
        package, place = divmod(n, FILES_PER_PACKAGE)
        path = folder / f"agent{package}" / (f"part{place}.py" if place else "__init__.py")
        path.parent.mkdir(parents=True, exist_ok=True)
        text = f"from agent{package} import part{place // 2}\n" if place > 1 else ""
        text += "from agent0 import part1\n" if connected and package else ""
        text += "" if n % 5 else "import tensorflow as tf\n" + NETWORK.format(n=n)
        path.write_text(text + "".join(HELPER.format(n=11 * n + k) for k in range(11)))


def write_long_file(folder: Path, count: int) -> None:
    folder.mkdir()
    parts = (NETWORK.format(n=n) + HELPER.format(n=n) for n in range(count))
    (folder / "networks.py").write_text("import tensorflow as tf\n" + "".join(parts))


def scale(repeats: int, scratch: Path) -> None:
    cases = {
        "files in separate packages": (700, lambda f, n: write_files(f, n, connected=False)),
        "files in one import graph": (700, lambda f, n: write_files(f, n, connected=True)),
        "networks in one file": (100, write_long_file),
    }
    for number, (name, (count, write)) in enumerate(cases.items()):
        folders = [scratch / f"case{number}-{factor}" for factor in (1, 10)]
        for folder, factor in zip(folders, (1, 10), strict=True):
            write(folder, count * factor)
        turns = [[ours("diff", folder, scratch) for folder in folders] for _ in range(repeats)]
        small, large = map(min, zip(*turns, strict=True))
        print(
            f"diff of {count} and {count * 10} {name}: {small.seconds:.1f} s and "
            f"{large.seconds:.1f} s, {large.seconds / small.seconds:.1f} x, "
            f"{large.mebibytes:.0f} MiB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", metavar="PROJECT", nargs="*", type=Path)
    parser.add_argument("--pyupgrade", metavar="EXE", default=shutil.which("pyupgrade"))
    parser.add_argument("--tf-upgrade", metavar="EXE", default=shutil.which("tf_upgrade_v2"))
    parser.add_argument("--scaling", action="store_true")
    parser.add_argument("--repeats", metavar="N", type=int, default=3)
    options = parser.parse_args()
    found = {"pyupgrade": options.pyupgrade, "tf_upgrade_v2": options.tf_upgrade}
    others = {name: program for name, program in found.items() if program}
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        write_long_file(scratch / "warm-up", 1)
        ours("diff", scratch / "warm-up", scratch)
        for program in others.values():
            cost([program, "--help"], scratch)
        for project in options.projects:
            compare(project.resolve(), others, options.repeats, scratch)
        if options.scaling:
            scale(options.repeats, scratch)


if __name__ == "__main__":
    main()
