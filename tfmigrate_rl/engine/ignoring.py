"""Mark the findings that are ignored, and hold back each change that would alter ignored code."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Set
from pathlib import Path

from tfmigrate_rl.engine.withholding import without_held
from tfmigrate_rl.model.changes import Change, Plan
from tfmigrate_rl.model.findings import Finding, Note, Place, Refusal
from tfmigrate_rl.rules.for_engine import PLAIN_CODES
from tfmigrate_rl.settings.codes import ALL_CODES
from tfmigrate_rl.settings.ignore_comments import Ignore, ignores
from tfmigrate_rl.settings.selection import Selection
from tfmigrate_rl.sources.origins import MappedText
from tfmigrate_rl.sources.source import SourceError

TIED_TO_IGNORED = Refusal(
    "tied-to-ignored",
    "It must change together with code that is ignored or excluded.",
    "Stop ignoring that code, or ignore this too.",
)
_WOULD_ALTER = "the plain form would alter code that is ignored or excluded"


def restricted(plan: Plan, selection: Selection, *, respells_declined: bool) -> Plan:
    """`respells_declined` says that a finding with a refusal may be edited too."""
    return _Restriction(plan, selection, respells_declined).result()


def kept_from_plain(
    plan: Plan, selection: Selection, faithful: Callable[[Mapping[Path, Note]], Plan]
) -> dict[Path, Note]:
    """The files of the plain programs that would alter what is ignored, each with the place.

    The forms report at different lines, and plain has no TFM301. So a code that is switched off
    is also looked for in the plan that `faithful` makes.
    """
    if not plan.plain_programs:
        return {}
    restriction = _Restriction(plan, selection, respells_declined=False)
    found: dict[Path, Note] = {}
    doubtful = []
    for files in plan.plain_programs:
        if place := next(restriction.plain_obstacles(files), None):
            found |= dict.fromkeys(files, Note(*place, _WOULD_ALTER))
        elif any(PLAIN_CODES & selection.ignored_in(path) for path in files):
            doubtful.append(files)
    if doubtful:
        other = faithful({path: Note(path, 0, _WOULD_ALTER) for x in doubtful for path in x})
        off = [f for f in other.findings if f.code in PLAIN_CODES & selection.ignored_in(f.path)]
        for files in doubtful:
            if first := next((each for each in off if each.path in files), None):
                found |= dict.fromkeys(files, Note(first.path, first.line, _WOULD_ALTER))
    return found


class _Restriction:
    def __init__(self, plan: Plan, selection: Selection, respells_declined: bool) -> None:
        self._plan, self._selection, self._respells_declined = plan, selection, respells_declined
        self._comments: dict[Path, list[Ignore]] = defaultdict(list)
        self._unclear: dict[Path, SourceError] = {}
        self._ignored: dict[Path, list[Finding]] = defaultdict(list)
        for path in selection.files & plan.sources.keys():
            try:
                self._comments[path] = list(ignores(plan.sources[path]))
            except SourceError as error:
                self._unclear[path] = error
        self._findings = [self._marked(f) for f in plan.findings if f.path in selection.files]
        for finding in self._findings:
            if finding.ignored:
                self._ignored[finding.path].append(finding)

    def result(self) -> Plan:
        plan, files, held = self._plan, self._selection.files, self._held_changes()
        causes = {path: cause for change, cause in held.items() for path in change.contents}
        errors = [e for e in plan.errors if not self._selection.is_excluded(e.path)]
        errors += [*self._selection.errors, *self._unclear.values()]
        free = files - causes.keys()
        allowed = dataclasses.replace(
            plan,
            errors=sorted(errors, key=lambda error: error.path),
            files_named=len(files),
            changes=[change for change in plan.changes if change not in held],
            findings=[_held(finding, causes.get(finding.path)) for finding in self._findings],
            notes=[note for note in plan.notes if note.path in free],
            rllib_models=[model for model in plan.rllib_models if model.path in free],
        )
        return without_held(allowed)

    def plain_obstacles(self, files: Set[Path]) -> Iterator[Place]:
        """A comment guards its lines whatever its codes: it may be meant for another form's."""
        changes = [each for each in self._plan.changes if not files.isdisjoint(each.contents)]
        texts = {path: text for change in changes for path, text in change.texts.items()}
        for path in sorted(files):
            if lines := {line for comment in self._comments[path] for line in comment.lines}:
                if path in texts:
                    lines -= texts[path].unchanged_lines(self._plan.sources[path].text)
                if path in texts or not texts:
                    yield from ((path, line) for line in sorted(lines))
        for change in changes:
            yield from self._obstacles(change)

    def _marked(self, finding: Finding) -> Finding:
        is_ignored = finding.code in self._selection.ignored_in(finding.path) or any(
            finding.line in comment.lines and finding.code in comment.codes
            for comment in self._comments[finding.path]
        )
        return dataclasses.replace(finding, ignored=True) if is_ignored else finding

    def _held_changes(self) -> dict[Change, Place]:
        changes = self._plan.changes
        held = {c: cause for c in changes if (cause := next(self._obstacles(c), None))}
        while held and (
            more := {c: held[n] for c in changes if c not in held for n in c.needs if n in held}
        ):
            held |= more
        return held

    def _obstacles(self, change: Change) -> Iterator[Place]:
        for path, text in change.texts.items():
            if path not in self._selection.files:
                yield path, 1
            elif path in self._unclear:
                yield path, self._unclear[path].line or 1
            else:
                yield from ((path, line) for line in self._ignored_lines_edited(path, text))
        support = change.support_path
        if self._selection.is_excluded(support) and support in self._plan.files([change]):
            yield support, 1

    def _ignored_lines_edited(self, path: Path, text: MappedText) -> Iterator[int]:
        yield from (finding.line for finding in self._ignored[path] if finding.refusal is None)
        # A rule also edits lines at which it reports nothing, such as the callers of a function.
        guarded = {n for c in self._comments[path] if c.codes == ALL_CODES for n in c.lines}
        if self._respells_declined:
            guarded |= {finding.line for finding in self._ignored[path]}
        if guarded:
            yield from sorted(guarded - text.unchanged_lines(self._plan.sources[path].text))


def _held(finding: Finding, cause: Place | None) -> Finding:
    if cause is None or finding.refusal is not None or finding.ignored:
        return finding
    return dataclasses.replace(finding, refusal=TIED_TO_IGNORED, held_by=cause)
