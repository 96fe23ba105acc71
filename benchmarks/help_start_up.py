"""CPU time of `tfmigrate-rl --help`, as a multiple of starting Python and importing click.

python benchmarks/help_start_up.py
"""

import resource
import statistics
import subprocess
import sys

ROUNDS, TARGET = 30, 3
COMMANDS = {
    "python and click": ["-c", "import click"],
    "--help": ["-m", "tfmigrate_rl", "--help"],
}


def cpu_seconds(words: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *words], stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    # In turns, so that a change in the machine's load falls on both.
    rounds = [list(map(cpu_seconds, COMMANDS.values())) for _ in range(ROUNDS)]
    floor, ours = medians = list(map(statistics.median, zip(*rounds, strict=True)))
    for name, seconds in zip(COMMANDS, medians, strict=True):
        print(f"{name:<18}{seconds * 1000:6.1f} ms")
    print(f"ratio {ours / floor:.2f} (target: under {TARGET})")


if __name__ == "__main__":
    main()
