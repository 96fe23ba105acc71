"""Migrate copies of repositories, and print how much becomes TF2, beside tf_upgrade_v2's figures.

python -m benchmarks.projects CHECKOUT... [--skip verified partial ...] [--keep DIR]
"""

import argparse
import math
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.projects.measuring import Measured, measure

OPTIONAL = ("verified", "partial", "tf_upgrade_v2", "second-run")
_COLUMNS = ("Repository", "TF1 files", "Native", "Plain", "Scopes", "Scopes left", "Whole")
_MORE_COLUMNS = {
    "verified": ("Native, verified", "Whole, verified"),
    "partial": ("To-dos",),
    "fallback": ("Fallback: scopes left", "Fallback: lines that cannot run"),
    "tf_upgrade_v2": ("tf_upgrade_v2: native", "tf_upgrade_v2: scopes left"),
}
Row = dict[str, Measured]
"""By the way in which the repository was migrated."""


def commands(options: argparse.Namespace) -> dict[str, list[str]]:
    rewrite = [sys.executable, "-P", "-m", "tfmigrate_rl", "rewrite", "."]
    for flag in ("python", "baseline_python", "jobs"):
        if value := getattr(options, flag):
            rewrite += [f"--{flag.replace('_', '-')}", value]
    unverified = [*rewrite, "--no-verify"]
    upgrade = str(Path(sys.executable).with_name("tf_upgrade_v2"))
    found = {
        "native": unverified,
        "verified": rewrite,
        "partial": [*unverified, "--partial"],
        "fallback": [*unverified, "--compat-fallback"],
        "tf_upgrade_v2": [upgrade, "--intree", ".", "--inplace"],
    }
    skipped = {*options.skip, *(() if options.fallback else ["fallback"])}
    return {way: command for way, command in found.items() if way not in skipped}


def row_of(checkout: Path, home: Path, options: argparse.Namespace) -> Row:
    row: Row = {}
    for way, command in commands(options).items():
        if way in ("partial", "fallback") and row["native"].is_whole:
            row[way] = row["native"]
            continue
        twice = "second-run" not in options.skip and "--no-verify" in command
        copy = home / way / checkout.name
        row[way] = measure(checkout, copy, command, options.timeout, twice=twice)
    return row


def cells(row: Row) -> Iterator[object]:
    first = row["native"]
    yield from (first.tf1_files, first.native, first.plain, first.scopes, first.scopes_left)
    yield "yes" if first.is_whole else "no"
    if verified := row.get("verified"):
        yield from (verified.native, "yes" if verified.is_whole else "no")
    if partial := row.get("partial"):
        yield f"{partial.to_dos}{'' if partial.has_only_to_dos else ', and TF1 is left'}"
    if fallback := row.get("fallback"):
        yield from (fallback.scopes_left, fallback.refusals["no-compat"])
    if upgraded := row.get("tf_upgrade_v2"):
        yield from (upgraded.native, upgraded.scopes_left)


def totals(rows: Sequence[Row]) -> Iterator[str]:
    for way in ("native", "verified", "tf_upgrade_v2"):
        if runs := [row[way] for row in rows if way in row]:
            files, native = sum(x.tf1_files for x in runs), sum(x.native for x in runs)
            scopes, left = sum(x.scopes for x in runs), sum(x.scopes_left for x in runs)
            yield (
                f"{way}: {_share(sum(x.is_whole for x in runs), len(runs))} repositories whole, "
                f"{_share(native, files)} files native, "
                f"{_share(sum(x.plain for x in runs), native)} of those plain, "
                f"{_share(scopes - left, scopes)} scopes gone"
            )
    if runs := [row["partial"] for row in rows if "partial" in row and not row["native"].is_whole]:
        counts = [each.to_dos if each.has_only_to_dos else math.inf for each in runs]
        yield (
            f"partial: a median of {statistics.median(counts):g} to-dos in the {len(runs)} that "
            f"are not whole; the {counts.count(math.inf)} with other TF1 left count as infinite"
        )
    if blocked := Counter(name for row in rows for name in row["native"].refusals):
        yield "repositories by refusal: " + ", ".join(f"{x} {n}" for x, n in blocked.most_common())


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.0%})" if whole else "0 of 0"


def _print_row(*items: object) -> None:
    print("|", " | ".join(map(str, items)), "|", flush=True)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.projects", description=__doc__)
    parser.add_argument("checkouts", nargs="+", type=Path, help="they are not changed")
    skipping = "`verified` alone runs the repositories' code"
    parser.add_argument("--skip", nargs="+", choices=OPTIONAL, default=[], help=skipping)
    parser.add_argument("--fallback", action="store_true", help="also measure --compat-fallback")
    parser.add_argument("--keep", type=Path, help="a new folder for the trees and their logs")
    parser.add_argument("--timeout", type=float, default=900, help="seconds for one command")
    for flag in ("--python", "--baseline-python", "--jobs"):
        parser.add_argument(flag, help="is passed on to `rewrite`")
    options = parser.parse_args()
    options.checkouts = [path.resolve() for path in options.checkouts]
    for path in options.checkouts:
        if not path.is_dir():
            parser.error(f"{path} is no folder")
        if options.keep and any(options.keep.glob(f"*/{path.name}")):
            parser.error(f"{options.keep} already holds a {path.name}")
    if len({path.name for path in options.checkouts}) < len(options.checkouts):
        parser.error("two checkouts have the same name")
    return options


def main() -> None:
    options, rows = _options(), {}
    columns = [*_COLUMNS, *(x for way in commands(options) for x in _MORE_COLUMNS.get(way, ()))]
    _print_row(*columns)
    _print_row(*["---"] * len(columns))
    for checkout in options.checkouts:
        with tempfile.TemporaryDirectory() as scratch:
            rows[checkout.name] = row_of(checkout, options.keep or Path(scratch), options)
        _print_row(checkout.name, *cells(rows[checkout.name]))
    print("", *totals([*rows.values()]), sep="\n")
    faults = [(way, name, x) for name, row in rows.items() for way in row for x in row[way].faults]
    for way, name, fault in faults:
        print(f"fault of {way} in {name}: {fault}")
    raise SystemExit(any(way != "tf_upgrade_v2" for way, _, _ in faults))


if __name__ == "__main__":
    main()
