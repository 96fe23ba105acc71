"""Examines models until every changed line has run, and weighs their verdicts."""

from __future__ import annotations

import dataclasses
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor

from tfmigrate_rl.model.numpy_uses import OldNumpyUse
from tfmigrate_rl.model.verdicts import ModelResult, Outcome, Verdict, overall, worst
from tfmigrate_rl.verify import branches, other_modes
from tfmigrate_rl.verify.examination import Examination
from tfmigrate_rl.verify.finding.discovery import Discovery, Model
from tfmigrate_rl.verify.forced_runs import Examined, ForcedRuns, Request
from tfmigrate_rl.verify.forcing import Forcing
from tfmigrate_rl.verify.judging import accepted, causes
from tfmigrate_rl.verify.judging.causes import Cause
from tfmigrate_rl.verify.judging.closeness import Kind
from tfmigrate_rl.verify.judging.model_verdicts import OPEN_QUESTIONS, Ruling
from tfmigrate_rl.verify.leads import Leads
from tfmigrate_rl.verify.reading.changed_lines import Coverage, Statement
from tfmigrate_rl.verify.reading.unused_code import unused_owners
from tfmigrate_rl.verify.running.migrations import Migration
from tfmigrate_rl.verify.running.sides import Machines
from tfmigrate_rl.verify.site_checks import SiteChecks

MAX_FRUITLESS = 10
ONLY_SPELLINGS = "it has no model, and its statements differ only in Python's and NumPy's spelling"


class Rounds:
    def __init__(
        self,
        migration: Migration,
        machines: Machines,
        threads: Executor,
        count: Callable[[int, int, str], None],
        idle_workers: Callable[[], int],
    ) -> None:
        """`count` is told how many more models are done, how many more are found, and of which."""
        self._migration = migration
        self._machines = machines
        self._threads = threads
        self._count = count
        self._forced_runs = ForcedRuns(self._examined, machines, threads, idle_workers)
        self._discovery = Discovery(migration)
        self._sites = SiteChecks(migration)
        self._rulings: dict[str, Ruling] = {}
        self._groups: list[Sequence[Model]] = []
        self._forced: set[tuple[str, str]] = set()
        # For a script that gives nothing as it stands, what makes it do its work.
        self._modes: dict[str, Forcing] = {}
        self._old_lines, self._new_lines = Coverage(), Coverage()
        self._leads = Leads(migration, self._sites, (self._old_lines, self._new_lines))
        self._numpy_uses: set[OldNumpyUse] = set()

    @property
    def is_repeatable(self) -> bool:
        return all(r.cause is None or r.cause.is_repeatable for r in self._rulings.values())

    def run(self) -> Outcome:
        models = self._discovery.first_round()
        if self._migration.asked:
            self._examine(models)
        else:
            # Guessed calls are for what the project's own scripts leave open.
            self._examine([model for model in models if not self._discovery.is_guessed(model)])
            self._force_branches()
            if not self._has_failed():
                self._examine([model for model in models if self._is_open(model)])
        if not self._has_failed():
            tried = [ruling.model for ruling in self._rulings.values()]
            self._examine(self._discovery.around(self._missed(), tried))
        self._force_branches()
        return self._outcome()

    def _is_open(self, model: Model) -> bool:
        has_passed = any(ruling.result.passed for ruling in self._rulings.values())
        missed = (s for s in self._missed() if s.owner or not self._new_lines.loaded(s.path))
        is_missed = self._discovery.may_run(model, missed)
        return model.id not in self._rulings and (is_missed or not has_passed)

    def _examine(self, models: Sequence[Model]) -> None:
        groups = self._discovery.groups(models)
        self._groups += groups
        for rulings in self._threads.map(self._run_group, self._counted(groups)):
            for ruling in rulings:
                self._rulings[ruling.model.id] = ruling
                self._cover(ruling)
        scripts = (model for model in models if model.is_script)
        # The sizes that a heavy one is run with spare the others most of their time.
        for model in sorted(scripts, key=lambda x: not other_modes.is_heavy(self._rulings[x.id])):
            self._try_other_modes(model)

    def _try_other_modes(self, script: Model) -> None:
        def run(forcing: Forcing) -> Ruling | None:
            if self._has_failed():
                return None
            self._forced.add((script.id, forcing.description))
            ruling = self._run_group(self._counted([[script]])[0], forcing)[0]
            failed.extend([] if ruling.result.passed else [forcing.description])
            self._cover(ruling)
            return ruling

        stuck, failed = self._rulings[script.id], list[str]()
        unrun = self._leads.unrun_in_the_original()
        settled = (mode for id_, mode in self._modes.items() if self._rulings[id_].result.passed)
        sizes = [*dict.fromkeys(x for mode in settled for x in mode.overrides if x.is_a_size)]
        if found := other_modes.search(self._migration, self._sites, stuck, unrun, run, sizes):
            mode, ruling = found
            if ruling.result.passed:  # those that failed as modes may work on top of this one
                self._forced -= {(script.id, x) for x in failed if x not in mode.description}
            note = f"with {mode.description}, since otherwise {stuck.result.reason}"
            notes = (*ruling.result.notes, note) if mode.description else ruling.result.notes
            ruling.result = dataclasses.replace(ruling.result, notes=notes)
            self._rulings[script.id], self._modes[script.id] = ruling, mode

    def _counted(self, groups: Sequence[Sequence[Model]]) -> Sequence[Sequence[Model]]:
        for group in groups[:1]:
            self._count(0, sum(map(len, groups)), group[0].title)
        return groups

    def _run_group(self, models: Sequence[Model], forcing: Forcing | None = None) -> list[Ruling]:
        return self._taken(models, self._examined(self._machines, models, forcing))

    def _examined(
        self, machines: Machines, models: Sequence[Model], forcing: Forcing | None
    ) -> Examined:
        examination = Examination(self._migration, machines, self._discovery, forcing)
        rulings = examination.run(models)
        return rulings, examination.numpy_uses

    def _taken(self, models: Sequence[Model], examined: Examined) -> list[Ruling]:
        rulings, numpy_uses = examined
        self._numpy_uses |= numpy_uses
        for ruling in rulings:
            ruling.result = accepted.review(self._migration, ruling.result)
        self._count(len(models), 0, models[-1].title)
        return rulings

    def _cover(self, ruling: Ruling) -> None:
        if ruling.result.passed:
            self._old_lines.add(ruling.executed[0])
            self._new_lines.add(ruling.executed[1])
            if ruling.model.is_script and not self._migration.asked:
                self._new_lines.excused = self._migration.changes.respelled
            if ruling.model.is_script and ruling.unobserved:
                dead = self._migration.changes.of_unread_fields(self._migration.new)
                self._new_lines.add(dead & ruling.unobserved)
        elif ruling.is_idle_script:
            # What it builds and never runs is dead on both sides. Its libraries have other users.
            for lines, ran in zip((self._old_lines, self._new_lines), ruling.executed, strict=True):
                lines.add(each for each in ran if each.startswith(f"{ruling.model.path}:"))

    def _has_failed(self) -> bool:
        """Whether it is of no use to run more."""
        return bool(self._numpy_uses) or self._differs() or self._machines.pool.was_cut

    def _differs(self) -> bool:
        """Code that nothing uses can be left as it was, so the rest is still worth running."""
        found = (x for x in self._rulings.values() if x.result.verdict is Verdict.DIFFERS)
        return any(not (each.result.accepted or self._is_unused(each.model)) for each in found)

    def _is_unused(self, model: Model) -> bool:
        own = [x for x in self._missed() if (x.path, *x.owner[:1]) == (model.path, model.name)]
        return not self._migration.asked and model.id in self._unused(own)

    def _missed(self) -> list[Statement]:
        return self._migration.changes.unexecuted(self._old_lines, self._new_lines)

    def _force_branches(self) -> None:
        with self._forced_runs:
            self._force_until_fruitless()

    def _force_until_fruitless(self) -> None:
        tried, fruitless = self._forced, Counter[str]()
        while fruitless.total() < MAX_FRUITLESS + 2 * len(self._groups) and not self._has_failed():
            # One script must not use up the tries of another, which may be the only way to a line.
            options = (
                (group, forcing)
                for group in sorted(self._groups, key=lambda group: fruitless[group[0].id])
                for forcing in self._forcings(group)
                if (group[0].id, forcing.description) not in tried
            )
            if (chosen := next(options, None)) is None:
                return
            group, forcing = chosen
            tried.add((group[0].id, forcing.description))
            missed = len(self._missed())
            self._force(group, forcing, itertools.starmap(self._request, options))
            fruitless[group[0].id] += len(self._missed()) == missed

    def _forcings(self, group: Sequence[Model]) -> Iterable[Forcing]:
        tried = sum(model == group[0].id for model, _ in self._forced)
        return self._leads.of([self._rulings[model.id] for model in group], tried)

    def _request(self, group: Sequence[Model], wanted: Forcing) -> Request:
        first = self._rulings[group[0].id]
        known = () if wanted.is_for_its_own_sake else first.executed[0]
        job = {**first.learned, **wanted.job}
        forcing = dataclasses.replace(wanted, job=job, known=frozenset(known))
        if mode := self._modes.get(group[0].id):
            forcing = forcing.after(mode)
        return [model for model in group if self._rulings[model.id].result.passed], forcing

    def _force(self, group: Sequence[Model], wanted: Forcing, later: Iterable[Request]) -> None:
        first = self._rulings[group[0].id]
        passing, forcing = request = self._request(group, wanted)
        if not passing:
            return
        self._counted([passing])
        examined = self._forced_runs.run(request, (each for each in later if each[0]))
        for ruling in self._taken(passing, examined):
            self._weigh_forced(ruling, forcing)
            self._leads.note(wanted, ruling, first)

    def _weigh_forced(self, forced: Ruling, forcing: Forcing) -> None:
        """A forced run that cannot be judged leaves its lines unexecuted."""
        earlier, result = self._rulings[forced.model.id], forced.result
        missed = len(self._missed())
        self._cover(forced)
        if forced.never_worked:
            self._old_lines.add(branches.lines_of_modes(self._migration.old, forcing.overrides))
            self._new_lines.add(branches.lines_of_modes(self._migration.new, forcing.overrides))
        is_telling = not (earlier.differs_unasked or forcing.is_one_sided)
        if result.verdict is Verdict.DIFFERS and is_telling:
            notes = (*result.notes, f"with {forcing.description}")
            earlier.result = dataclasses.replace(result, notes=notes)
        elif forcing.is_for_its_own_sake and _leaves_doubt(forced.cause):
            earlier.cause, earlier.is_cut_short = forced.cause, True
            earlier.result = dataclasses.replace(result, notes=(f"with {forcing.description}",))
        elif len(self._missed()) < missed or (result.passed and forcing.is_for_its_own_sake):
            note = f"also compared with {forcing.description}"
            if forced.never_worked:
                note = f"both sides fail with {forcing.description}, where {result.reason}"
            notes = (*earlier.result.notes, note)
            used = tuple(dict.fromkeys([*earlier.result.stand_ins, *result.stand_ins]))
            earlier.result = dataclasses.replace(earlier.result, notes=notes, stand_ins=used)
        elif not result.passed and (
            forcing.makes_visits or forced.cause in OPEN_QUESTIONS.values()
        ):
            earlier.attempts = (*earlier.attempts, f"with {forcing.description}, {result.reason}")

    def _outcome(self) -> Outcome:
        missed = [] if self._has_failed() else self._missed()
        models = tuple(self._final(ruling, missed) for ruling in self._rulings.values())
        verdict = overall(models)
        if not models and self._migration.changes.are_spellings and not self._migration.asked:
            return Outcome(Verdict.EQUIVALENT, reason=ONLY_SPELLINGS)
        if not models:
            return Outcome(verdict, reason="no model was found")
        if uses := tuple(sorted(self._numpy_uses)):
            verdict = worst([verdict, Verdict.UNVERIFIED])
            return Outcome(verdict, models, causes.of_old_numpy(uses), numpy_uses=uses)
        if not missed or not any(model.passed for model in models):
            return Outcome(verdict, models)
        lines: dict[str, set[int]] = defaultdict(set)
        for statement in missed:
            lines[statement.path].add(statement.lines.start)
        unexecuted = {path: tuple(sorted(found)) for path, found in lines.items()}
        reason, unused = "some changed lines never ran", self._unused(missed)
        differs = any(each.verdict is Verdict.DIFFERS and not each.passed for each in models)
        verdict = Verdict.DIFFERS if differs else Verdict.UNVERIFIED
        return Outcome(verdict, models, reason, unexecuted, unused=unused)

    def _unused(self, missed: Sequence[Statement]) -> tuple[str, ...]:
        """Only scripts show what is in use. A library's callers are out of sight."""
        scripts = [ruling for ruling in self._rulings.values() if ruling.model.is_script]
        has_run = any(each.result.passed for each in scripts)
        if has_run and all(each.result.passed or self._is_excused(each) for each in scripts):
            return unused_owners(self._migration.old, missed)
        return ()

    def _final(self, ruling: Ruling, missed: Sequence[Statement]) -> ModelResult:
        result, cause, model = ruling.result, ruling.cause, ruling.model
        own = [s for s in missed if s.path == model.path and s.owner[:1] == (model.name,)]
        stuck = {
            name: e for name, e in ruling.undriven.items() if any(name in s.owner for s in own)
        }
        if cause is not None and not missed and self._is_excused(ruling):
            result = dataclasses.replace(result, counts=False)
        if result.passed:
            notes = [
                f"{name}() could not be called: {causes.summary(e)}" for name, e in stuck.items()
            ]
            notes += ruling.attempts if missed else ()
            result = dataclasses.replace(result, notes=(*result.notes, *notes))
        if (cause is not None and cause.wants_description) or (cause is None and own):
            advice = f"Describe it in {self._migration.descriptions.file}, correcting this guess:"
            remedy = f"{result.remedy} {advice}".strip()
            result = dataclasses.replace(result, remedy=remedy, entry=ruling.entry)
        return result

    def _is_excused(self, ruling: Ruling) -> bool:
        """Whether other models, which ran every changed line, can stand in for this one."""
        model, migration = ruling.model, self._migration
        # Made-up data may well give NaN.
        if ruling.cause is OPEN_QUESTIONS[Kind.NAN] and ruling.result.stand_ins:
            return True
        if ruling.is_cut_short:
            return False
        if model.path not in migration.asked and model.path not in migration.changes.paths:
            return ruling.result.counterexample is None
        if not (ruling.cause and ruling.cause.is_excusable and self._old_lines.loaded(model.path)):
            return False
        if model.id in migration.descriptions.models:
            return False
        # What was removed whole has no changed line, so the original must show that it was used.
        definition = migration.old.definitions(model.path).get(model.name)
        if definition is None or self._discovery.survives(model):
            return True
        return self._old_lines.entered(model.path, definition)


def _leaves_doubt(cause: Cause | None) -> bool:
    """Whether a run would have failed for users too, or might differ on a faster machine."""
    return cause is not None and (cause.is_in_migrated_code or not cause.is_repeatable)
