"""CPU time beside other tools, and how time and memory grow. Linux or macOS.

python -m benchmarks.speed [PROJECT...] [--pyupgrade EXE] [--scaling [CASE...]] [--repeats N]

The Python files of the projects are copied, and each tool gets all of them in one run. The tools
take turns, and each one's least time is kept.
"""

import argparse
import functools
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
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
AGENT = """

class Agent{n}:
    def __init__(self, sess):
        self.sess = sess
        self.state = tf.placeholder(tf.float32, [None, 4])
        self.target = tf.placeholder(tf.float32, [None, 2])
        with tf.variable_scope("agent{n}"):
            self.q = tf.layers.dense(self.state, 2)
        loss = tf.reduce_mean(tf.square(self.q - self.target))
        self.step = tf.train.AdamOptimizer(0.01).minimize(loss)

    def act(self, state):
        return self.sess.run(self.q, {{self.state: state}})

    def learn(self, state, target):
        self.sess.run(self.step, {{self.state: state, self.target: target}})
"""
START = (
    "import numpy as np\nimport tensorflow as tf\n\nh0 = tf.placeholder(tf.float32, [None, 4])\n"
)
SESSION = "sess = tf.Session()\nsess.run(tf.global_variables_initializer())\n"
FILES_PER_PACKAGE = 70
EDITED_FILES = 5


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    mebibytes: float
    exit_code: int


def cost(command: Sequence[object], scratch: Path) -> Cost:
    """Counts the command and every process that it waits for."""
    # Installed tools have bytecode, and a clone may not.
    environment = os.environ | {"PYTHONPYCACHEPREFIX": str(scratch / "bytecode")}
    environment["TFMIGRATE_CACHE_DIR"] = str(scratch / "cache")
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(list(map(str, command)), env=environment, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    memory = usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))
    return Cost(usage.ru_utime + usage.ru_stime, memory, process.returncode)


def ours(command: str, folders: Sequence[Path], scratch: Path, *, cache: bool = False) -> Cost:
    flags = ["--jobs", 1, *([] if cache else ["--no-cache"])]
    found = cost([*TOOL, command, *flags, *folders], scratch)
    # With 2, some file could not be parsed, and the others were analysed.
    if found.exit_code not in (command == "check", 2):
        sys.exit(f"`{command}` ended with {found.exit_code}, so its time means nothing")
    return found


def copies_of(projects: Sequence[Path], home: Path) -> list[Path]:
    shutil.rmtree(home, ignore_errors=True)
    copies = [home / str(number) / project.name for number, project in enumerate(projects)]
    for project, copy in zip(projects, copies, strict=True):
        (copy / ".git").mkdir(parents=True)
        for path in project.rglob("*.py"):
            new = copy / path.relative_to(project)
            new.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, new)
    return copies


def after_edits(copies: list[Path], files: list[Path], scratch: Path) -> list[Cost]:
    """A `check` with the cache, after a new statement in each of some evenly spread files."""
    shutil.rmtree(scratch / "cache", ignore_errors=True)
    ours("check", copies, scratch, cache=True)
    found = []
    for place in range(1, 2 * EDITED_FILES, 2):
        path = files[len(files) * place // (2 * EDITED_FILES)]
        path.write_bytes(path.read_bytes() + b"\nEDITED = True\n")
        found.append(ours("check", copies, scratch, cache=True))
    return found


def compare(
    projects: Sequence[Path], others: Mapping[str, str], repeats: int, scratch: Path
) -> None:
    runs: dict[str, list[Cost]] = {}
    home = scratch / "projects"
    for _ in range(repeats):
        copies = copies_of(projects, home)
        files = sorted(home.rglob("*.py"))
        lines = sum(path.read_bytes().count(b"\n") for path in files)
        turn = {
            "ast.parse": cost([sys.executable, "-c", PARSE, home], scratch),
            "check": ours("check", copies, scratch),
            "diff": ours("diff", copies, scratch),
        }
        again = after_edits(copies, files, scratch)
        turn |= {"edited, median": statistics.median_low(again), "edited, worst": max(again)}
        arguments = {
            "tf_upgrade_v2": [
                *("--intree", home, "--outtree", scratch / "upgraded"),
                *("--reportfile", scratch / "report.txt", "--copyotherfiles", ""),
            ],
            "pyupgrade": ["--exit-zero-even-if-changed", *files],  # last: it writes in place
        }
        shutil.rmtree(scratch / "upgraded", ignore_errors=True)
        turn |= {n: cost([others[n], *arguments[n]], scratch) for n in arguments if n in others}
        for name, found in turn.items():
            runs.setdefault(name, []).append(found)
    print(f"{len(files)} files, {lines} lines")
    for name, best in ((name, min(found)) for name, found in runs.items()):
        ratio = best.seconds / min(runs["ast.parse"]).seconds
        failed = f" (exit code {best.exit_code})" if best.exit_code > (name not in others) else ""
        print(f"  {name:16}{best.seconds:6.2f} s{ratio:6.1f} x{best.mebibytes:6.0f} MiB{failed}")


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


def networks(count: int) -> str:
    parts = (NETWORK.format(n=n) + HELPER.format(n=n) for n in range(count))
    return "import tensorflow as tf\n" + "".join(parts)


def classes(count: int) -> str:
    text = "import numpy as np\nimport tensorflow as tf\n"
    text += "".join(AGENT.format(n=n) for n in range(count)) + "\n\nsess = tf.Session()\n"
    text += "".join(f"agent{n} = Agent{n}(sess)\n" for n in range(count))
    text += "sess.run(tf.global_variables_initializer())\nstate = np.ones((1, 4))\n"
    return text + "".join(f"agent{n}.learn(state, agent{n}.act(state))\n" for n in range(count))


def chained_runs(count: int) -> str:
    layers = (f"h{n + 1} = tf.layers.dense(h{n}, 4)\n" for n in range(count))
    runs = (f"print(sess.run(h{n + 1}, {{h0: np.ones((1, 4))}}))\n" for n in range(count))
    return START + "".join(layers) + SESSION + "".join(runs)


def nested_scopes(depth: int) -> str:
    scopes = "".join(" " * n + f"with tf.variable_scope('s{n}'):\n" for n in range(depth))
    layer = " " * depth + "h1 = tf.layers.dense(h0, 4)\n"
    return START + scopes + layer + SESSION + "print(sess.run(h1, {h0: np.ones((1, 4))}))\n"


def one_file(text: Callable[[int], str]) -> Callable[[Path, int], None]:
    def write(folder: Path, count: int) -> None:
        folder.mkdir()
        (folder / "main.py").write_text(text(count))

    return write


CASES: dict[str, tuple[int, Callable[[Path, int], None]]] = {
    "classes": (15, one_file(classes)),
    "runs": (16, one_file(chained_runs)),
    "depth": (9, one_file(nested_scopes)),
    "networks": (100, one_file(networks)),
    "separate-files": (700, functools.partial(write_files, connected=False)),
    "connected-files": (700, functools.partial(write_files, connected=True)),
}


def scale(name: str, repeats: int, scratch: Path) -> None:
    count, write = CASES[name]
    folders = [scratch / f"{name}-{factor}" for factor in (1, 10)]
    for folder, factor in zip(folders, (1, 10), strict=True):
        write(folder, count * factor)
    turns = [[ours("diff", [folder], scratch) for folder in folders] for _ in range(repeats)]
    small, large = map(min, zip(*turns, strict=True))
    if large.exit_code or small.exit_code:
        sys.exit(f"{name}: some files were left alone, so the time means nothing")
    print(
        f"{name}, {count} and {count * 10}: "
        f"{small.seconds:.1f} and {large.seconds:.1f} s, {large.seconds / small.seconds:.1f} x; "
        f"{small.mebibytes:.0f} and {large.mebibytes:.0f} MiB, "
        f"{large.mebibytes / small.mebibytes:.1f} x"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", metavar="PROJECT", nargs="*", type=Path)
    parser.add_argument("--pyupgrade", metavar="EXE", default=shutil.which("pyupgrade"))
    parser.add_argument("--tf-upgrade", metavar="EXE", default=shutil.which("tf_upgrade_v2"))
    parser.add_argument("--scaling", nargs="*", choices=[*CASES], help="Default: all cases.")
    parser.add_argument("--repeats", metavar="N", type=int, default=3)
    options = parser.parse_args()
    found = {"pyupgrade": options.pyupgrade, "tf_upgrade_v2": options.tf_upgrade}
    others = {name: program for name, program in found.items() if program}
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        one_file(classes)(scratch / "warm-up", 1)
        ours("diff", [scratch / "warm-up"], scratch, cache=True)
        for program in others.values():
            cost([program, "--help"], scratch)
        if options.projects:
            compare([x.resolve() for x in options.projects], others, options.repeats, scratch)
        for name in () if options.scaling is None else options.scaling or CASES:
            scale(name, options.repeats, scratch)


if __name__ == "__main__":
    main()
