"""Give a program the faithful form where that passes verification and the plain one does not."""

from collections.abc import Callable, Iterable, Sequence, Set
from pathlib import Path

from tfmigrate_rl.engine.verdict_gate import Outcomes, waited_for
from tfmigrate_rl.model.changes import Change, Plan
from tfmigrate_rl.model.findings import Note
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.model.verdicts import Candidate, Outcome, Verdict

_Key = tuple[Path, tuple[tuple[Path, bytes], ...]]
_NOT_RUN = Outcome(
    Verdict.UNVERIFIED, reason="its program has to-dos; once they are done, run `verify OLD NEW`"
)


class Verdicts:
    """Has each change verified once, in however many plans it appears."""

    def __init__(self, verify: Callable[[Sequence[Candidate]], Sequence[Outcome]]) -> None:
        self._verify = verify
        self._known: dict[_Key, Outcome] = {}

    def of(self, plan: Plan, changes: Iterable[Change]) -> Outcomes:
        # A program runs only with all the changes that it is written with.
        files = {change: plan.files(waited_for(plan, change)) for change in changes}
        keys = {change: (change.root, tuple(sorted(files[change].items()))) for change in files}
        self._known |= {key: _NOT_RUN for change, key in keys.items() if change.awaits_to_dos}
        if fresh := [key for key in dict.fromkeys(keys.values()) if key not in self._known]:
            ported = {key: change.ported for change, key in keys.items()}
            candidates = [Candidate(key[0], dict(key[1]), ported[key]) for key in fresh]
            self._known.update(zip(fresh, self._verify(candidates), strict=True))
        return {change: self._best(key) for change, key in keys.items()}

    def _best(self, key: _Key) -> Outcome:
        """A library that no program passed with may have passed with a later plan's since."""
        own, part = self._known[key], Candidate(key[0], dict(key[1]))
        if own.verdict is Verdict.UNVERIFIED and own is not _NOT_RUN:
            for (root, files), outcome in self._known.items():
                if outcome.passed and part.is_part_of(Candidate(root, dict(files))):
                    return outcome.about(part.paths)
        return own


def failed_programs(plan: Plan, outcomes: Outcomes) -> dict[Path, Note]:
    """The files of the plain programs that another form might get past the verifier, with why."""
    found: dict[Path, Note] = {}
    for files in plan.plain_programs:
        failed = [c for c in _changes_to(plan, files) if _may_be_the_form(outcomes[c])]
        if change := max(failed, key=lambda each: _rank(outcomes[each]), default=None):
            outcome = outcomes[change]
            what = "differs" if outcome.verdict is Verdict.DIFFERS else "is unverified"
            note = Note(min(change.contents), 0, f"the plain rewrite {what} ({outcome.cause})")
            found |= dict.fromkeys(files, note)
    return found


def better_target(
    target: Target,
    plan: Plan,
    failed: dict[Path, Note],
    make_plan: Callable[[Target], Plan],
    verdicts: Verdicts,
) -> Target:
    """It asks for the faithful form of those `failed` programs that get a better verdict in it."""
    other = make_plan(target.with_faithful(failed))
    # What leaves more of a program behind has less to verify, and is no better for passing.
    programs = [
        files
        for files in plan.plain_programs
        if files <= failed.keys()
        and _changes_to(other, files)
        and _with_tf1_left(other, files) <= _with_tf1_left(plan, files)
    ]
    verdicts.of(other, _changes_to(other, frozenset().union(*programs)))

    def rank(planned: Plan, files: Set[Path]) -> int:
        return max(map(_rank, verdicts.of(planned, _changes_to(planned, files)).values()))

    better = (files for files in programs if rank(other, files) < rank(plan, files))
    return target.with_faithful({path: failed[path] for files in better for path in files})


def _changes_to(plan: Plan, files: Set[Path]) -> list[Change]:
    return [change for change in plan.changes if not files.isdisjoint(change.contents)]


def _with_tf1_left(plan: Plan, files: Set[Path]) -> set[Path]:
    return {each.path for each in plan.findings if each.refusal and each.path in files}


def _rank(outcome: Outcome) -> int:
    return 0 if outcome.passed else list(Verdict).index(outcome.verdict)


def _may_be_the_form(outcome: Outcome) -> bool:
    failed = [model for model in outcome.models if model.counts and not model.passed]
    if any(not model.original_failed for model in failed):
        return True
    # Lines that only a script would have reached stay unreached in any form.
    is_open = bool(outcome.unexecuted) and not outcome.unused
    return is_open and all(model.kind != "script" for model in failed)
