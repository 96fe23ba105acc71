"""Decide which changes may be made, write them, and tell what is left afterwards."""

from collections.abc import Iterable, Mapping

from tfmigrate_rl.disjoint import DisjointSets
from tfmigrate_rl.findings import Finding, Note
from tfmigrate_rl.planning import Change, Plan, moved
from tfmigrate_rl.sources.source import Source, SourceError
from tfmigrate_rl.sources.writing import finish, write_together
from tfmigrate_rl.verify import Outcome, Verdict

Outcomes = Mapping[Change, Outcome]


def accepted(plan: Plan, outcomes: Outcomes, *, allow_unverified: bool) -> list[Change]:
    """The changes whose verdict allows them, and allows all that they need."""

    def allowed(change: Change) -> bool:
        verdict = outcomes[change].verdict if change in outcomes else Verdict.UNVERIFIED
        return verdict.passed or (allow_unverified and verdict is Verdict.UNVERIFIED)

    chosen = [change for change in plan.changes if allowed(change)]
    while True:
        kept = set(chosen)
        chosen = [change for change in chosen if kept.issuperset(change.needs)]
        if len(chosen) == len(kept):
            return chosen


def write(plan: Plan, changes: Iterable[Change]) -> list[Change]:
    """Returns the changes that were written. A failure goes to `plan.errors`."""
    _finish_interrupted(plan)
    batches: DisjointSets[object] = DisjointSets()
    for change in changes:
        shared_file = [change.support_path] if change.support_names else []
        batches.join(change, *change.needs, *shared_file)
    written = []
    for group in batches.groups():
        batch = [member for member in group if isinstance(member, Change)]
        files = plan.files(batch)
        try:
            write_together(files, {path: plan.original(path) for path in files})
        except SourceError as error:
            plan.errors.append(error)
        else:
            written += batch
    return written


def _finish_interrupted(plan: Plan) -> None:
    for journal, problem in plan.interrupted.items():
        if problem in plan.errors:
            plan.errors.remove(problem)
        try:
            finish(journal)
        except SourceError as error:
            plan.errors.append(error)


def remaining(plan: Plan, made: Iterable[Change]) -> tuple[list[Finding], list[Note]]:
    """The findings that these changes leave and the notes on them, at their new lines."""
    texts = {
        path: (plan.sources[path].text, Source.decode(path, content).text)
        for change in made
        for path, content in change.contents.items()
    }
    findings = [
        moved(finding, *texts[finding.path]) if finding.path in texts else finding
        for finding in plan.findings
        if finding.refusal or finding.path not in texts
    ]
    return findings, [moved(note, *texts[note.path]) for note in plan.notes if note.path in texts]
