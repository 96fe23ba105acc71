"""The further runs that may reach a migration's missed lines, in the order in which to try them."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

from tfmigrate_rl.verify import alternatives, branches, later_stages, occasions, other_modes
from tfmigrate_rl.verify.forcing import Forcing
from tfmigrate_rl.verify.judging.model_verdicts import NOTHING_OBSERVED, Ruling
from tfmigrate_rl.verify.reading.changed_lines import Coverage, Statement
from tfmigrate_rl.verify.running.migrations import Migration
from tfmigrate_rl.verify.site_checks import SiteChecks

# A forced branch also runs the code around a site, but each takes a run of its own.
BEFORE_SITES = 2
MAX_DOCUMENTED = 12


class Leads:
    def __init__(self, migration: Migration, sites: SiteChecks, ran: tuple[Coverage, Coverage]):
        """`ran` has the lines of all passing runs, and grows."""
        self._migration, self._sites, self._ran = migration, sites, ran
        self._codes = migration.old, migration.new
        self._openings: dict[str, list[tuple[Forcing, Ruling]]] = {}

    def note(self, forcing: Forcing, forced: Ruling, first: Ruling) -> None:
        """A run that was led into new code may have to be led further from there."""
        is_judged = forced.result.passed or forced.cause is NOTHING_OBSERVED
        if is_judged and not forcing.makes_visits and forced.executed[0] - first.executed[0]:
            self._openings.setdefault(first.model.id, []).append((forcing, forced))

    def unrun_in_the_original(self) -> list[Statement]:
        removed = self._migration.changes.removed
        return [each for each in removed if not self._ran[0].ran(each.path, each.lines)]

    def of(self, rulings: Sequence[Ruling], tried: int) -> Iterator[Forcing]:
        """`rulings` are those of a script or a group of models, which has had so many."""
        first, own = rulings[0], _coverage(*(each for each in rulings if each.result.passed))
        stopped_at = [line for ruling in rulings for line in ruling.stopped_at]
        if first.is_long and first.result.passed:
            yield from later_stages.forcings(self._codes, first.model.path, bool(stopped_at))
        forcings = branches.forcings(self._codes, self._missed(), own, stopped_at)
        if not first.model.is_script:
            yield from (each for each in forcings if each.edits or each.overrides)
            return
        dropped, written = self._missed()
        yield from self._checkpoints(first)
        is_near = any(own[0].loaded(each.path) for each in written)
        documented = other_modes.documented(self._migration, first.model.path, MAX_DOCUMENTED)
        lines = [dataclasses.replace(each, is_in_full=False) for each in documented if is_near]
        # With the settings that go with it, a mode is more likely to work than when it is forced.
        wanted, unwanted = branches.modes_before(self._codes[1], written, own[1])
        yield from (each for each in lines if not wanted.isdisjoint(each.job["argv"]))
        if unwanted:
            yield from [x for x in lines if unwanted.isdisjoint(x.job["argv"])][:1]
        yield from itertools.islice(forcings, max(0, BEFORE_SITES - tried))
        yield from occasions.handlers(self._codes, written, own[1])
        yield from occasions.visits(self._codes, [*dropped, *written], own[0])
        yield from self._sites.of_missed(written, own[0])
        yield from alternatives.listed_choices(self._codes[0], first.model.path, written)
        yield from forcings
        yield from self._from_openings(first, own)
        yield from alternatives.substitutes(self._codes, written, own[0])
        yield from lines[: other_modes.MAX_OF_A_KIND]

    def _checkpoints(self, ruling: Ruling) -> Iterator[Forcing]:
        if ruling.would_restore:
            yield from occasions.checkpoints(self.unrun_in_the_original(), _coverage(ruling)[0])

    def _from_openings(self, first: Ruling, own: tuple[Coverage, Coverage]) -> Iterator[Forcing]:
        missed = self._missed()
        known = {x.description for x in branches.forcings(self._codes, missed, own, ())}
        for base, forced in self._openings.get(first.model.id, ()):
            ran = _coverage(forced)
            further = branches.forcings(self._codes, missed, ran, ())
            if "argv" in base.job:  # it may have built another model, which other sites fit
                near = self._sites.of_missed(missed[1], ran[0])
            else:
                opened = Coverage()
                opened.add(forced.executed[0] - first.executed[0])
                near = self._sites.near(missed[1], opened)
            for each in (*self._checkpoints(forced), *near, *further):
                if each.description not in known and each.description not in base.description:
                    yield dataclasses.replace(
                        each.after(base),
                        description=f"{base.description}, and then {each.description}",
                        is_one_sided=base.is_one_sided or each.is_one_sided,
                    )

    def _missed(self) -> tuple[list[Statement], list[Statement]]:
        changes = self._migration.changes
        dropped = [gone for gone, _ in changes.unexecuted_drops(self._ran[0])]
        return dropped, changes.unexecuted_writes(self._ran[1])


def _coverage(*rulings: Ruling) -> tuple[Coverage, Coverage]:
    found = Coverage(), Coverage()
    for ruling in rulings:
        found[0].add(ruling.executed[0])
        found[1].add(ruling.executed[1])
    return found
