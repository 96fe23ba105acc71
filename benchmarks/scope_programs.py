"""Migrate random TF1 scope programs, with real TF 1.15 as the oracle.

python -m benchmarks.scope_programs --baseline-python TF1 [--count 1000]
"""

import argparse
import itertools
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.rules.sharing.generator import generate
from tests.rules.sharing.oracle import (
    Trial,
    after_the_session,
    at_once,
    beside_a_session,
    try_programs,
)

BATCH = 100
ROUTES = {
    "at-once": at_once,
    "beside-a-session": beside_a_session,
    "after-the-session": after_the_session,
}


def run_batch(folder: Path, first: int, tf1_python: str, route: str) -> dict[int, Trial]:
    programs = {seed: generate(seed) for seed in range(first, first + BATCH)}
    return try_programs(
        folder / f"from{first}", programs, tf1_python, may_drop=True, route=ROUTES[route]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline-python", required=True)
    parser.add_argument("--count", type=int, default=1000, help="programs that TF1 accepts")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--route", choices=ROUTES, default="at-once")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the programs")
    options = parser.parse_args()
    valid: list[Trial] = []
    starts = itertools.count(options.first_seed, BATCH)
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(2) as pool:
        folder = (options.keep or Path(scratch)).resolve()
        while len(valid) < options.count:
            batches = [
                pool.submit(run_batch, folder, next(starts), options.baseline_python, options.route)
                for _ in range(2)
            ]
            trials = [trial for batch in batches for trial in batch.result().values()]
            valid += [trial for trial in trials if trial.outcome != "invalid"]
    valid = valid[: options.count]
    for trial in valid:
        if trial.outcome != "right":
            print(f"{trial.outcome}: seed {trial.folder.parent.name}: {trial.detail}")
    outcomes = Counter(trial.outcome for trial in valid)
    plain = sum(trial.outcome == "right" and not trial.has_table for trial in valid)
    print(
        f"{len(valid)} programs: {outcomes['right']} right ({plain} without the table), "
        f"{outcomes['declined']} declined, {outcomes['wrong']} wrong"
    )
    raise SystemExit(outcomes["wrong"] > 0)


if __name__ == "__main__":
    main()
