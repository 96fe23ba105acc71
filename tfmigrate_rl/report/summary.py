"""Where a migration stands, and what to work on first."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tfmigrate_rl.engine.command_result import CommandResult
from tfmigrate_rl.engine.verdict_gate import waited_for
from tfmigrate_rl.model.changes import Change, Form
from tfmigrate_rl.model.findings import Finding, Place, Refusal
from tfmigrate_rl.model.verdicts import SUPPORT_MODULE, Verdict

_IMPORTS_TENSORFLOW = re.compile(
    r"\n[ \t]*(?:from|import)[ \t][^\n#]*\b(?:tensorflow|keras|tf_keras|tf_slim|try_import_tf)\b"
)

_OF_A_FILE = ("session-stays", "breaks-program")


@dataclass(frozen=True)
class Amount:
    findings: int
    files: int

    @classmethod
    def of(cls, findings: Sequence[Finding]) -> "Amount":
        return cls(len(findings), len({finding.path for finding in findings}))


@dataclass(frozen=True)
class Blocker:
    """One thing to mend, and the findings that wait for it."""

    path: Path
    line: int | None
    """None where the obstacle is the verdict of the file's change."""
    reason: str
    """The name of a refusal, or a verdict."""
    message: str
    holds: Amount


@dataclass(frozen=True)
class Summary:
    tensorflow_files: int
    """Those that import TensorFlow, or have a finding."""
    native_files: int
    """Those of them that had no TF1 when they were read."""
    made_native_files: int
    """Those that the run's changes leave with none."""
    fixed: Amount
    withheld: Amount
    """Fixable, but in a change that its verdict or a failed write kept back."""
    declined: Amount
    reasons: Mapping[Refusal, Amount]
    """Largest first, as the blockers are."""
    blockers: Sequence[Blocker]
    verdicts: Mapping[Verdict, int]
    """How many changes have each."""
    forms: Mapping[Form, int]
    """Likewise."""
    ignored: int
    baselined: int
    accepted: int = 0
    """The changes among those that differ whose differences the settings accept."""
    fallback_suffices: bool = False
    """Whether something is declined, and `--compat-fallback` would make all of that run."""


def summarise(run: CommandResult) -> Summary:
    plan, known = run.plan, run.baseline.known
    with_tf1 = {finding.path for finding in plan.findings}
    with_tf1_left = {finding.path for finding in plan.findings if not run.is_fixed(finding)}
    others = (plan.sources.keys() & run.named) - with_tf1 - {error.path for error in plan.errors}
    others = {path for path in others if path.name != SUPPORT_MODULE}
    native = sum(bool(_IMPORTS_TENSORFLOW.search("\n" + plan.sources[p].text)) for p in others)
    by_reason, named = defaultdict(list), dict[str, Refusal]()
    for finding in run.found:
        if refusal := finding.refusal:  # two rules may have a reason of one name
            by_reason[named.setdefault(refusal.name, refusal)].append(finding)
    ranked = sorted(by_reason, key=lambda refusal: (-len(by_reason[refusal]), refusal.name))
    withheld = [each for each in run.found if not each.refusal and not run.is_fixed(each)]
    blockers = [*_lines_waited_for(run), *_verdicts_waited_for(run, withheld)]
    verdicts = Counter(outcome.verdict for outcome in run.outcomes.values())
    declined = [each for each in plan.findings if each.refusal]
    forms = Counter(change.form for change in plan.changes)
    return Summary(
        tensorflow_files=native + len(with_tf1),
        native_files=native,
        made_native_files=len(with_tf1 - with_tf1_left),
        fixed=Amount.of([finding for finding in run.found if run.is_fixed(finding)]),
        withheld=Amount.of(withheld),
        declined=Amount.of([finding for finding in run.found if finding.refusal]),
        reasons={refusal: Amount.of(by_reason[refusal]) for refusal in ranked},
        blockers=sorted(blockers, key=lambda b: (-b.holds.findings, b.path, b.line or 0)),
        verdicts={verdict: verdicts[verdict] for verdict in Verdict if verdicts[verdict]},
        forms={form: forms[form] for form in Form if forms[form]},
        ignored=sum(finding.ignored for finding in plan.findings),
        baselined=sum(not finding.ignored for finding in known),
        fallback_suffices=bool(declined) and all(each.runs_in_fallback for each in declined),
        accepted=sum(outcome.accepted for outcome in run.outcomes.values()),
    )


def _lines_waited_for(run: CommandResult) -> Iterator[Blocker]:
    at: dict[Place, list[Finding]] = defaultdict(list)
    for finding in run.plan.findings:
        at[finding.path, finding.line].append(finding)
    waiting, causes = defaultdict(list), _why_sessions_stay(run.plan.findings)
    for finding in run.found:
        if finding.held_by:
            last = _last_in_chain(finding, at)
            place = last.held_by or (last.path, last.line)
            if {each.refusal and each.refusal.name for each in at[place]} == {"no-rewrite"}:
                place = causes.get(place[0], place)
            waiting[place].append((finding, last))
    for place, chains in waiting.items():
        own = (each for each in at[place] if each.refusal and not each.held_by and not each.ignored)
        reason, message = _obstacle(next(own, None), chains[0][1], at[place])
        yield Blocker(*run.now(place), reason, message, Amount.of([each for each, _ in chains]))


def _why_sessions_stay(findings: Iterable[Finding]) -> dict[Path, Place]:
    """By file. Its placeholders and optimizers are left only because of that line."""
    return {
        each.path: each.held_by or (each.path, each.line)
        for each in findings
        if each.code == "TFM302" and each.refusal
        if each.refusal.name == "tied" or not (each.held_by or each.refusal.name in _OF_A_FILE)
    }


def _last_in_chain(finding: Finding, at: Mapping[Place, list[Finding]]) -> Finding:
    """A finding may wait for a line that itself only waits."""
    seen = {finding}
    while finding.held_by:
        there = [each for each in at.get(finding.held_by, ()) if each.refusal or each.ignored]
        # What one rule had to leave for another line's sake, the later ones decline as well.
        if there and there[0].held_by and there[0].refusal and there[0].refusal.name == "tied":
            there = there[:1]
        if not there or not all(each.held_by for each in there) or there[0] in seen:
            break
        finding = there[0]
        seen.add(finding)
    return finding


def _obstacle(own: Finding | None, waiter: Finding, there: Iterable[Finding]) -> tuple[str, str]:
    if own and own.refusal:
        return own.refusal.name, own.message
    if ignored := next((each for each in there if each.ignored), None):
        return "ignored", ignored.message
    # Nothing is reported at that line, as in a file that was not named.
    return (waiter.refusal.name, waiter.refusal.why) if waiter.refusal else ("", waiter.message)


def _verdicts_waited_for(run: CommandResult, withheld: Sequence[Finding]) -> Iterator[Blocker]:
    homes = run.plan.homes()
    made = set(run.changes)
    failed = {c for c, each in run.outcomes.items() if not each.passed and c not in made}
    waiting: dict[Change, list[Finding]] = defaultdict(list)
    awaited = functools.cache(lambda home: failed.intersection(waited_for(run.plan, home)))
    for finding in withheld:
        if home := homes.get(finding.path):
            for change in awaited(home):
                waiting[change].append(finding)
    # Changes that were verified together wait for one thing.
    paths = defaultdict(list)
    for change, findings in waiting.items():
        outcome = run.outcomes[change]
        paths[outcome.verdict, outcome.cause, tuple(findings)].append(min(change.contents))
    for (verdict, cause, held), found in paths.items():
        yield Blocker(min(found), None, verdict.value, cause, Amount.of(held))
