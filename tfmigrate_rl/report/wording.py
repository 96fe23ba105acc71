"""Words that several reports share."""

import re
from collections import Counter
from collections.abc import Iterator

from tfmigrate_rl.engine.command_result import CommandResult
from tfmigrate_rl.engine.verdict_gate import waited_for
from tfmigrate_rl.model.changes import Change
from tfmigrate_rl.model.findings import Finding
from tfmigrate_rl.model.verdicts import Outcome, VariableRow, Verdict
from tfmigrate_rl.report.patch import relative
from tfmigrate_rl.report.summary import Amount, Blocker, Summary
from tfmigrate_rl.rules.to_dos import TO_DO
from tfmigrate_rl.sources.backups import Backup
from tfmigrate_rl.sources.source import SourceError

VARIABLE_TITLES = ("old variable", "", "new variable", "shape", "shared by", "largest difference")
ACCEPTED_MEANS = "It is not equivalent: the settings accept this difference until the code changes."
FALLBACK_SUFFICES = "with --compat-fallback, all that is declined would run on TF2, in graph mode"
# Controls, undecodable bytes of file names, and the marks that reorder or break a line.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_WITHHELD = {
    Verdict.DIFFERS: "it differs from the original",
    Verdict.UNVERIFIED: "it is unverified; --allow-unverified writes it anyway",
}


def printable(text: str) -> str:
    """One line that no terminal acts on, and that XML and UTF-8 can hold."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def amount(each: Amount) -> str:
    return f"{count(each.findings, 'finding')} in {count(each.files, 'file')}"


def names(change: Change) -> str:
    return ", ".join(map(relative, change.contents))


def tag(finding: Finding) -> str:
    return finding.refusal.name if finding.refusal else "fixable"


def advice(finding: Finding) -> str:
    if finding.refusal is None:
        return "`tfmigrate-rl rewrite` fixes it."
    return f"{finding.refusal.why} {finding.refusal.remedy}"


def in_full(finding: Finding) -> str:
    return f"{finding.message} [{tag(finding)}] {advice(finding)}"


def error_line(error: SourceError) -> str:
    return f"{relative(error.path)}{f':{error.line}' if error.line else ''}: {error.cause}"


def blocker_place(blocker: Blocker) -> str:
    return relative(blocker.path) + (f":{blocker.line}" if blocker.line else "")


def form(run: CommandResult, change: Change) -> str:
    """Such as `faithful form, because of agent.py:12: ...`."""
    words = f"{change.form.value} form"
    if (note := run.obstacle(change)) is None:
        return words
    where = f"of {relative(note.path)}:{note.line}: " if note.line else ""
    return f"{words}, because {where}{note.message}"


def why_unwritten(run: CommandResult, change: Change) -> str:
    awaited = waited_for(run.plan, change)
    outcomes = {each: run.outcomes[each] for each in awaited if each in run.outcomes}
    verdicts = {each: outcome.verdict for each, outcome in outcomes.items() if not outcome.passed}
    # A difference comes first, since no flag gets past it.
    causes = (each for bad in _WITHHELD for each, verdict in verdicts.items() if verdict is bad)
    cause = next(causes, None)
    if cause is change:
        return _WITHHELD[verdicts[change]]
    if cause is None or cause in change.needs:
        return "a file that it needs was not written"
    holds = (hold for each in awaited for hold in each.holds if hold.until in cause.contents)
    path, line = next((hold.place for hold in holds), (min(cause.contents), 1))
    return f"{relative(path)}:{line} stays on TF1, and its program would run on neither version"


def variable_cells(row: VariableRow) -> tuple[str, ...]:
    difference = "" if row.difference is None else f"{row.difference:.1e}"
    shape, users = str(list(row.shape)), ", ".join(row.shared_by)
    return row.old or "(none)", "→", row.new or "(none)", shape, users, difference


def backup_warnings(backup: Backup) -> Iterator[str]:
    for path, reason in backup.reasons.items():
        yield f"{relative(path)} {reason}, so git could not bring it back"
    if backup.folder:
        yield f"a copy of each is kept in {backup.folder}"
    else:
        yield f"no copy could be kept ({backup.failure})"


def standing(run: CommandResult, summary: Summary) -> Iterator[tuple[str, str]]:
    """The rows of a summary, each with its label. The declined come last."""
    is_written = run.command == "rewrite"
    native = summary.native_files + summary.made_native_files * is_written
    row = f"{native} of {count(summary.tensorflow_files, 'TensorFlow file')}"
    if made := summary.made_native_files:
        row += f", {made} of them by this run" if is_written else f", {made} more once rewritten"
    yield "native", row
    if summary.fixed.findings:
        yield "fixed" if is_written else "fixable", amount(summary.fixed)
    if run.plan.changes:
        yield "forms", ", ".join(f"{number} {each.value}" for each, number in summary.forms.items())
        verdicts = ", ".join(f"{number} {each.value}" for each, number in summary.verdicts.items())
        passed = sum(number for each, number in summary.verdicts.items() if each.passed)
        total = count(len(run.plan.changes), "change")
        yield "verified", f"{passed} of {total}: {verdicts or 'nothing was run'}"
    if summary.accepted:
        yield "accepted", f"{summary.accepted} of those that differ, by the settings"
    if summary.withheld.findings:
        yield "withheld", amount(summary.withheld)
    if summary.declined.findings:
        yield "declined", amount(summary.declined)


def models_line(outcome: Outcome) -> str:
    verdicts = Counter(model.verdict for model in outcome.models if model.counts)
    each = "".join(f", {verdicts[v]} {v.value}" for v in Verdict if verdicts[v])
    return f"{count(verdicts.total(), 'model')}{each}. Verdict: {outcome.verdict.value}."


def last_line(run: CommandResult, summary: Summary) -> str:
    plan = run.plan
    failed = f" ({len(plan.errors)} with an error)" if plan.errors else ""
    unlisted = {"in the baseline": summary.baselined, "ignored": summary.ignored}
    besides = " and ".join(f"{number} {where}" for where, number in unlisted.items() if number)
    if run.command == "check":
        fixable = sum(finding.refusal is None for finding in run.found)
        found = f"{count(len(run.found), 'finding')}, {fixable} fixable with `rewrite`"
        state = found if run.found else "no finding" if besides else "no TF1 found"
    else:
        left = summary.declined.findings + summary.withheld.findings
        rest = count(left, "finding") if left else "no finding" if besides else "no TF1"
        verb = "changed" if run.command == "rewrite" else "would change"
        state = f"{len(run.files)} {verb}, {rest} left"
        state += " in the others" if plan.errors and not left else ""
    if to_dos := summary.reasons.get(TO_DO):
        state += f", with {count(to_dos.findings, 'to-do')} among them"
    state += f", besides {besides}" if besides else ""
    return f"{count(plan.files_named, 'Python file')}{failed}, {state}."
