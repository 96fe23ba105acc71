"""Migrate seeded TF1 session programs, with real TF 1.15 as the oracle.

python -m benchmarks.session_programs --seeds 0:200 [--keep DIR] [--cache DIR] [--jobs N]
"""

import argparse
import functools
import os
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.session_programs.judging.trial import Judge, Outcome, Trial
from benchmarks.session_programs.writing.generate import generate

UNJUDGED = (Outcome.DECLINED, Outcome.UNSTABLE)
FAULTS = (Outcome.WRONG, Outcome.TOOL_ERROR, Outcome.INVALID)
_judge_of_this_process = functools.cache(Judge)


def seeds(text: str) -> list[int]:
    chosen: list[int] = []
    for piece in text.split(","):
        first, _, end = piece.partition(":")
        chosen += range(int(first), int(end or int(first) + 1))
    return chosen


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=seeds, default="0:200", help="such as 0:200 or 3,17,40:50")
    parser.add_argument("--show", type=int, metavar="SEED", help="print one program and stop")
    parser.add_argument("--keep", type=Path, help="leave each program here, as SEED/old and new")
    parser.add_argument("--cache", type=Path, help="a folder for TF1's answers")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--baseline-python", default=os.environ.get("TFMIGRATE_TF1_PYTHON"))
    parser.add_argument("--python", default=sys.executable, help="runs the migrated programs")
    options = parser.parse_args()
    if options.show is None and not options.baseline_python:
        parser.error("name real TF 1.15 with --baseline-python or $TFMIGRATE_TF1_PYTHON")
    return options


def try_seed(options: argparse.Namespace, folder: Path, seed: int) -> Trial:
    judge = _judge_of_this_process(options.baseline_python, options.cache, options.python)
    return judge.try_program(generate(seed).files, folder / str(seed))


def main() -> None:
    options = parse_options()
    if options.show is not None:
        program = generate(options.show)
        print("#", ", ".join(program.features))
        for name, text in program.files.items():
            print(f"\n# ---- {name}\n{text}", end="")
        return
    counts: Counter[Outcome] = Counter()
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(options.jobs) as pool:
        folder = (options.keep or Path(scratch)).resolve()
        trials = pool.map(functools.partial(try_seed, options, folder), options.seeds)
        for seed, trial in zip(options.seeds, trials, strict=True):
            counts[trial.outcome] += 1
            if trial.outcome is not Outcome.PLAIN:
                print(f"{trial.outcome}: seed {seed}: {trial.detail}", flush=True)
    plain = counts[Outcome.PLAIN]
    print(
        f"{counts.total()} programs: {plain + counts[Outcome.NOT_PLAIN]} migrated ({plain} plain), "
        + ", ".join(f"{counts[outcome]} {outcome}" for outcome in (*UNJUDGED, *FAULTS))
    )
    raise SystemExit(any(counts[outcome] for outcome in FAULTS))


if __name__ == "__main__":
    main()
