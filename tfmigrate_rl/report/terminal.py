"""What each command prints. Its result goes to stdout, and all else to stderr."""

import contextlib
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from tfmigrate_rl.findings import Finding, Note
from tfmigrate_rl.planning import Change, Plan
from tfmigrate_rl.report.patch import relative, unified
from tfmigrate_rl.report.verdicts import print_outcome
from tfmigrate_rl.verify import Outcome, Verdict
from tfmigrate_rl.verify.results import Progress

_PATCH_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_WITHHELD = {
    Verdict.DIFFERS: "it differs from the original",
    Verdict.UNVERIFIED: "it is unverified; --allow-unverified writes it anyway",
}


class Terminal:
    def __init__(self, verbose: bool) -> None:
        self._verbose = verbose
        self._out = Console(soft_wrap=True, highlight=False)
        self._err = Console(soft_wrap=True, highlight=False, stderr=True)

    def patch(self, plan: Plan, files: Mapping[Path, bytes]) -> None:
        for path, content in files.items():
            lines = unified(path, plan.original(path), content)
            if not sys.stdout.isatty():
                sys.stdout.buffer.writelines(lines)
                continue
            encoding = plan.sources[path].encoding if path in plan.sources else "utf-8"
            for index, line in enumerate(lines):
                text = line.decode(encoding if index > 1 else "utf-8", "replace").rstrip("\r\n")
                self._out.print(
                    Text(text, _PATCH_STYLES.get(text[:1], "") if index > 1 else "bold")
                )
        sys.stdout.flush()
        if not sys.stdout.isatty() and any(relative(path).startswith("../") for path in files):
            self._err.print(Text("`git apply` takes a patch only if it was made above its files."))

    def findings(
        self, findings: Sequence[Finding], notes: Sequence[Note], *, as_result: bool = False
    ) -> None:
        console = self._out if as_result else self._err
        for finding in findings:
            tag = finding.refusal.name if finding.refusal else "fixable"
            style = "yellow" if finding.refusal else "green"
            parts = (finding.code, "red"), f" {finding.message} ", (f"[{tag}]", style)
            console.print(Text.assemble(_place(finding.path, finding.line), *parts))
        for note in notes:
            console.print(
                Text.assemble(_place(note.path, note.line), ("note: ", "cyan"), note.message)
            )
        for refusal in dict.fromkeys(finding.refusal for finding in findings):
            if refusal is not None:
                tag = f"[{refusal.name}] "
                self._err.print(Text.assemble((tag, "yellow"), f"{refusal.why} {refusal.remedy}"))

    def outcomes(self, outcomes: Mapping[Change, Outcome]) -> None:
        for change, outcome in outcomes.items():
            self._err.print(Text(f"{_names(change)}: {outcome.verdict.value}", "bold"))
            print_outcome(self._err, outcome, self._verbose)

    def comparison(self, outcome: Outcome) -> None:
        print_outcome(self._out, outcome, detailed=True)

    def written(
        self, plan: Plan, written: Sequence[Change], outcomes: Mapping[Change, Outcome]
    ) -> None:
        for path in plan.files(written):
            verb = "added" if plan.original(path) is None else "wrote"
            self._err.print(Text(f"{verb} {relative(path)}"))
        for change, outcome in outcomes.items():
            if change not in written:
                why = _WITHHELD.get(outcome.verdict, "a file that it needs was not written")
                self._err.print(Text(f"left {_names(change)} unwritten: {why}", "yellow"))

    def summary(
        self, plan: Plan, verb: str, changes: Sequence[Change], left: Sequence[Finding]
    ) -> None:
        self._errors(plan)
        changed = len(plan.files(changes))
        rest = f"{_count(len(left), 'finding')} left" if left else "no TF1 left"
        if plan.errors and not left:
            rest += " in the others"
        self._err.print(Text(f"{_read(plan)}, {changed} {verb}, {rest}.", "bold"))

    def check_summary(self, plan: Plan) -> None:
        self._errors(plan)
        fixable = sum(finding.refusal is None for finding in plan.findings)
        found = f"{_count(len(plan.findings), 'finding')}, {fixable} fixable with `rewrite`"
        self._err.print(
            Text(f"{_read(plan)}, {found if plan.findings else 'no TF1 found'}.", "bold")
        )

    def problem(self, message: str) -> None:
        self._err.print(Text.assemble(("error: ", "bold red"), message))

    @contextlib.contextmanager
    def progress(self) -> Iterator[Progress | None]:
        if not sys.stderr.isatty():
            yield None
            return
        from rich import progress

        columns = progress.BarColumn(), progress.MofNCompleteColumn()
        label = progress.TextColumn("{task.description}", markup=False)
        with progress.Progress(*columns, label, console=self._err, transient=True) as bar:
            task = bar.add_task("starting TensorFlow", total=None)
            yield lambda done, total, name: bar.update(
                task, completed=done, total=total, description=name
            )

    def _errors(self, plan: Plan) -> None:
        for error in plan.errors:
            line = f":{error.line}" if error.line else ""
            self.problem(f"{relative(error.path)}{line}: {error.cause}")


def _place(path: Path, line: int) -> tuple[str, str]:
    return f"{relative(path)}:{line}: ", "bold"


def _names(change: Change) -> str:
    return ", ".join(map(relative, change.contents))


def _read(plan: Plan) -> str:
    failed = f" ({len(plan.errors)} with an error)" if plan.errors else ""
    return _count(plan.files_named, "Python file") + failed


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
