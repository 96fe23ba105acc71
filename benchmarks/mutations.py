"""Count the wrong migrations that the verifier rejects.

python -m benchmarks.mutations [--baseline-python TF1] [--per-kind 32] [--only TEXT]
"""

import argparse
import random
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.verify.mutations import KINDS, MIGRATIONS, Mutant, mutants
from tfmigrate_rl.model.verdicts import Outcome, VerifierSettings
from tfmigrate_rl.verify.verifier import Verifier

# Edits that change nothing, each with the reason. They are left out before any is run.
HARMLESS = Path(__file__).with_name("harmless_mutants.txt")


def harmless() -> tuple[str, ...]:
    return tuple(line.partition("  # ")[0] for line in HARMLESS.read_text().splitlines() if line)


def sample(per_kind: int, seed: int) -> list[Mutant]:
    by_kind = defaultdict(list)
    for folder in sorted(MIGRATIONS.iterdir()):
        for mutant in mutants(folder.name):
            by_kind[mutant.kind].append(mutant)
    chosen = []
    for kind, found in by_kind.items():
        random.Random(f"{seed} {kind}").shuffle(found)
        chosen += [mutant for mutant in found if not mutant.name.startswith(harmless())][:per_kind]
    return sorted(chosen, key=lambda mutant: mutant.name)


def is_silenced(mutant: Mutant) -> bool:
    """Half of the scripts lose their printing, on both sides."""
    return mutant.line % 2 == 0 and "print(" in mutant.text


def result_of(outcome: Outcome) -> str:
    """A mutant that raises would be caught by anyone, so it is no credit to the verifier."""
    examples = [model.counterexample for model in outcome.models if model.counterexample]
    if examples and all(example.subject == "an error" for example in examples):
        return "raises"
    return "accepted" if outcome.verdict.passed else outcome.verdict.value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline-python")
    parser.add_argument("--per-kind", type=int, default=32)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", default=[""], help="parts of mutants' names")
    options = parser.parse_args()
    chosen = sample(options.per_kind, options.seed)
    chosen = [mutant for mutant in chosen if any(part in mutant.name for part in options.only)]
    settings = VerifierSettings(sys.executable, options.baseline_python, cache=False)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    with Verifier(settings) as verifier, ThreadPoolExecutor(2) as threads:

        def judge(mutant: Mutant) -> Outcome:
            with tempfile.TemporaryDirectory() as folder:
                return verifier.trees(*mutant.write(Path(folder), is_silenced(mutant)))

        for mutant, outcome in zip(chosen, threads.map(judge, chosen), strict=True):
            result = result_of(outcome)
            is_silent = is_silenced(mutant) or "print(" not in mutant.text
            for row in (mutant.kind, "all", *["prints nothing"] * is_silent):
                counts[row][result] += 1
            if result != "differs":
                reasons = [outcome.reason, *(model.reason for model in outcome.models)]
                print(f"{result}: {mutant.name}", *filter(None, reasons), sep="\n    ", flush=True)
    columns = ("differs", "unverified", "accepted", "raises")
    print(f"\n{'':22}" + "".join(f"{column:>12}" for column in columns))
    for row in (*KINDS, "prints nothing", "all"):
        print(f"{row:22}" + "".join(f"{counts[row][column]:12}" for column in columns))
    raise SystemExit(counts["all"]["accepted"] > 0)


if __name__ == "__main__":
    main()
