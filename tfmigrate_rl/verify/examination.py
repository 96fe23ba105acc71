"""Takes one script, or models that must share a process, from planning to a verdict each."""

from __future__ import annotations

import dataclasses
import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tfmigrate_rl.model.numpy_uses import OldNumpyUse
from tfmigrate_rl.model.verdicts import Counterexample, ModelResult, Verdict
from tfmigrate_rl.verify import saved_graphs, script_runs
from tfmigrate_rl.verify.comparison import Comparison
from tfmigrate_rl.verify.finding.discovery import Discovery, Model, is_for_a_test_runner
from tfmigrate_rl.verify.finding.positional_arguments import guessed_words
from tfmigrate_rl.verify.forcing import Forcing
from tfmigrate_rl.verify.judging import causes
from tfmigrate_rl.verify.judging.causes import Cause
from tfmigrate_rl.verify.judging.model_verdicts import NOTHING_OBSERVED, STAND_IN, Ruling, rule
from tfmigrate_rl.verify.overrides import SMALL_WIDTH, smaller_sizes
from tfmigrate_rl.verify.reading import dialect
from tfmigrate_rl.verify.reading.common_code import thresholds
from tfmigrate_rl.verify.running.migrations import Migration
from tfmigrate_rl.verify.running.sides import Faulted, Machines, Sides
from tfmigrate_rl.verify.running.traces import Error, Step, Trace
from tfmigrate_rl.verify.script_runs import SCRIPT_UPDATES, WRONG_SHAPE, Work

# Errors that may come from another model's variables being in the same graph.
COLLISION = re.compile(r"already exists|Trying to share variable|same graph|finalized")


class Examination:
    def __init__(
        self,
        migration: Migration,
        machines: Machines,
        discovery: Discovery,
        forcing: Forcing | None = None,
    ) -> None:
        self._migration = migration
        self._machines = machines
        self._discovery = discovery
        self._forcing = forcing
        self._reports: dict[str, Mapping[str, Any]] = {}
        self._rulings: dict[str, Ruling] = {}
        # Why a call of each model had no counterpart in the migrated code.
        self._skipped: dict[str, Cause] = {}
        # A call that no caller makes, in which each model differed.
        self._set_aside: dict[str, str] = {}
        self._entangled: set[str] = set()
        self.numpy_uses: set[OldNumpyUse] = set()

    def run(self, models: Sequence[Model]) -> list[Ruling]:
        for model in models:
            if not self._discovery.survives(model):
                self._give_up(model, Cause("the migrated code has nothing of that name"))
        # A model that fails is set aside, and the others are run again without it.
        while left := [model for model in models if model.id not in self._rulings]:
            paths = self._discovery.paths(left)
            with Sides(self._machines, self._migration, paths) as sides:
                if self._forcing is not None:
                    old, new = self._migration.old, self._migration.new
                    sides.replaced = self._forcing.files(old), self._forcing.files(new)
                try:
                    if left[0].is_script:
                        self._script(sides, left[0])
                    else:
                        self._calls(sides, left)
                except Faulted as error:
                    for model in [model for model in left if model.id == error.model] or left:
                        self._give_up(model, causes.of_fault(error))
                self.numpy_uses |= sides.numpy_uses
        return [self._rulings[model.id] for model in models]

    def _script(self, sides: Sides, model: Model) -> None:
        argv = self._migration.descriptions.models.get(model.id, {}).get("argv")
        argv = guessed_words(self._migration.old.tree(model.path)) if argv is None else argv
        work = {"script": model.path, "argv": argv, "updates": SCRIPT_UPDATES}
        work["has_tests"] = is_for_a_test_runner(self._migration.old, model.path)
        if self._forcing is None or self._forcing.may_give_up:
            sizes = smaller_sizes(self._migration.old, model.path, with_widths=True)
            work["may_shrink"] = bool(sizes)
            work["may_narrow"] = any(each.value == SMALL_WIDTH for each in sizes)
        if self._forcing is not None:
            length = {} if self._forcing.is_in_full else script_runs.briefly(self._forcing.job)
            work |= {"is_forced": bool(self._forcing.edits), **length, **self._forcing.job}
        tried = [work]
        while (other := self._run_script(sides, model, tried[-1])) and other not in tried:
            tried.append(other)
            earlier = self._rulings[model.id]
        if len(tried) > 1 and self._rulings[model.id].cause is not None:
            self._rulings[model.id] = earlier

    def _run_script(self, sides: Sides, model: Model, work: Work) -> Work | None:
        """Rule on it. Gives the job that may settle what this one has left open."""
        led, old = script_runs.lead(sides, work, functools.partial(self._save_graph, model))
        if cause := script_runs.obstacle(old):
            self._give_up(model, cause)
            self._rulings[model.id].executed = old.executed_by(()), set()
            self._rulings[model.id].failed_at = old.error["lines"] if old.error else ()
            self._rulings[model.id].never_worked = self._never_worked(sides, led, old, cause)
            return None
        if self._forcing and self._forcing.is_idle(old):
            self._give_up(model, Cause("it led to no line that had not run"))
            return None
        comparison = Comparison(sides, {**led, "follow": str(old.folder), "updates": old.limit})
        new = comparison.run_migrated(old)
        if not old.counters <= new.counters:
            self._give_up(model, Cause("the migrated code counts its steps in another way"))
            return None
        if new.error:
            self._migrated_failed(model, new.error, "when run")
        else:
            judgement = comparison.settle(old, new)
            ruling = rule(model, "script", judgement, [], comparison.is_unaligned)
            self._rulings[model.id] = script_runs.explained(ruling, led, old)
            ruling.learned = {**ruling.learned, **comparison.learned}
        large = thresholds(self._migration.old, self._migration.new, model.path)
        work = {**work, **{name: led[name] for name in led.keys() & {"named_size", "sizes"}}}
        return script_runs.another_course(work, self._rulings[model.id], old, new, large)

    def _save_graph(self, reader: Model, folder: Path) -> Work:
        return saved_graphs.written_for(reader.path, self._migration, self._machines, folder)

    def _never_worked(self, sides: Sides, work: Work, old: Trace, cause: Cause) -> bool:
        forcing = self._forcing
        if not (forcing and forcing.is_a_choice and old.error) or old.stand_ins or old.skips:
            return False
        # A remedy is for what this machine lacks. Where only one side fails, it may be that too.
        return not cause.remedy and bool(sides.migrated(**work, follow=str(old.folder)).error)

    def _calls(self, sides: Sides, models: list[Model]) -> None:
        plan = sides.plan(
            models=[self._discovery.job(model) for model in models],
            new_names=self._discovery.surviving_names([model.path for model in models]),
        )
        self._reports.update(plan["models"])
        for model in models:
            error = plan["models"].get(model.id, {}).get("error")
            if error and not (plan["steps"] and COLLISION.search(error["message"])):
                self._give_up(model, causes.of_error(error, is_original=True))
        steps: Sequence[Step] = plan["steps"]
        planned = {step["model"] for step in steps}
        while steps:
            steps = self._compare(sides, models, steps)
        for step in plan["steps"]:
            if "alone" in step and step["model"] in self._set_aside:
                self._compare_alone(sides, models, plan["steps"], step)
        for model in (model for model in models if model.id in self._entangled):
            if model.id in self._rulings and self._rulings[model.id].result.verdict.passed:
                self._give_up(model, causes.ENTANGLED)
        for model in models:
            if model.id in planned and model.id not in self._rulings:
                self._give_up(model, self._skipped.get(model.id, NOTHING_OBSERVED))
        if not any(model.id in self._rulings for model in models):
            self._give_up(models[0], Cause("no way to call it was found", wants_description=True))

    def _compare(self, sides: Sides, models: list[Model], steps: Sequence[Step]) -> list[Step]:
        """Rule on the models, or else give the steps that are still worth running."""
        by_id = {model.id: model for model in models}
        comparison = Comparison(sides, {"steps": steps})
        old = comparison.run_original()
        if failed := _failures(old, steps):
            step, error = failed[0]
            if _is_first(step, steps):
                self._give_up(by_id[step["model"]], causes.of_error(error, is_original=True))
            return _without(steps, [step for step, _ in failed])
        new = comparison.run_migrated(old)
        if skipped := [step for step in steps if "skipped" in new.steps.get(step["id"], {})]:
            for step in skipped:
                self._skipped.setdefault(step["model"], Cause(new.steps[step["id"]]["skipped"]))
            return _without(steps, skipped)
        if failed := _failures(new, steps):
            step, error = failed[0]
            if unasked := _unasked(steps, {step["model"]}):
                return self._without_unasked(steps, unasked, step["id"])
            if step.get("guessed") and WRONG_SHAPE.search(error["message"]):
                self._give_up(by_id[step["model"]], causes.of_guess(error, step["guessed"]))
            else:
                self._migrated_failed(by_id[step["model"]], error, f"in {step['label']}")
            return _without(steps, [other for other in steps if other["model"] == step["model"]])
        judgement = comparison.settle(old, new)
        if judgement.mismatches and (unasked := _unasked(steps, set(by_id))):
            return self._without_unasked(steps, unasked, judgement.mismatches[0].step)
        for model in models:
            own = [step for step in steps if step["model"] == model.id]
            if own and model.id not in self._rulings:
                report = self._reports[model.id]
                ruling = rule(model, report["kind"], judgement, own, comparison.is_unaligned)
                self._rulings[model.id] = self._with_entry(ruling)
                if ruling.cause is NOTHING_OBSERVED and model.id in self._skipped:
                    self._give_up(model, self._skipped[model.id])
        return []

    def _without_unasked(self, steps: Sequence[Step], unasked: list[Step], at: int) -> list[Step]:
        """Other arguments go first, so that a difference that is left is the second instance's."""
        step = next((other for other in unasked if other["id"] == at), unasked[0])
        own = [other for other in unasked if other["model"] == step["model"]]
        varied = [other for other in own if not other.get("is_plain_repeat")]
        self._set_aside[step["model"]] = step["label"]
        if not varied:
            self._entangled.add(step["model"])
        return _without(steps, varied or own)

    def _compare_alone(
        self, sides: Sides, models: list[Model], planned: Sequence[Step], step: Step
    ) -> None:
        """Arguments that a caller may pass, now to the only instance and not to a second one."""
        earlier = self._rulings.get(step["model"])
        if earlier is None or not earlier.result.verdict.passed:
            return
        others = {other["id"] for other in _without(planned, [step])}
        later = [s for s in planned if s["id"] not in others and s is not step]
        steps = [{**step, "arguments": step["alone"], "unasked": False}, *later]
        del self._rulings[step["model"]]
        while steps:
            steps = self._compare(sides, models, steps)
        alone = self._rulings.get(step["model"])
        if alone is None or alone.result.counterexample is None:
            self._rulings[step["model"]] = earlier
        if alone is not None and alone.result.verdict.passed:
            old, new = earlier.executed
            earlier.executed = old | alone.executed[0], new | alone.executed[1]

    def _migrated_failed(self, model: Model, error: Error, when: str) -> None:
        migration = self._migration
        missing = error["missing"] or ""
        is_own_module = any(f"/{missing}.py" in f"/{path}" for path in migration.old.files)
        if dialect.is_unfinished(migration.new, migration.changes, model.path, error):
            self._give_up(model, causes.of_unfinished(error))
        elif (
            (missing and not is_own_module) or causes.is_refusal(error) or self._may_be_ours(error)
        ):
            self._give_up(model, causes.of_error(error, is_original=False))
        else:
            raised = causes.summary(error)
            example = Counterexample("an error", when, "none", raised, causes.line_of(error))
            kind = self._kind(model)
            result = ModelResult(model.title, kind, Verdict.DIFFERS, counterexample=example)
            self._rulings[model.id] = Ruling(model, result)

    def _may_be_ours(self, error: Error) -> bool:
        """Whether a stand-in, or a call that only the verifier makes, may be what it fails on."""
        is_visit = self._forcing is not None and self._forcing.makes_visits
        # What the original's workers were let pass over is not known outside of them.
        is_changed = any(map(self._migration.changes.is_written, error["lines"][-1:]))
        is_in_worker = "in_worker" in error and not is_changed
        return is_visit or is_in_worker or bool(STAND_IN.search(error["message"]))

    def _give_up(self, model: Model, cause: Cause) -> None:
        verdict = Verdict.UNVERIFIED
        result = ModelResult(model.title, self._kind(model), verdict, cause.reason, cause.remedy)
        self._rulings[model.id] = self._with_entry(Ruling(model, result, cause))

    def _with_entry(self, ruling: Ruling) -> Ruling:
        ruling.entry = self._migration.descriptions.entry(
            ruling.model.id, self._reports.get(ruling.model.id, {})
        )
        if ruling.result.verdict.passed and ruling.model.id in self._set_aside:
            note = f"it differs in {self._set_aside[ruling.model.id]}, which no caller does"
            ruling.result = dataclasses.replace(ruling.result, notes=(*ruling.result.notes, note))
            ruling.differs_unasked = True
        ruling.undriven = self._reports.get(ruling.model.id, {}).get("undriven", {})
        return ruling

    def _kind(self, model: Model) -> str:
        return str(self._reports.get(model.id, {}).get("kind", model.kind))


def _failures(trace: Trace, steps: Sequence[Step]) -> list[tuple[Step, Error]]:
    seen = [(step, trace.steps.get(step["id"], {})) for step in steps]
    return [(step, result["error"]) for step, result in seen if "error" in result]


def _unasked(steps: Sequence[Step], models: set[str]) -> list[Step]:
    return [step for step in steps if step.get("unasked") and step["model"] in models]


def _is_first(step: Step, steps: Sequence[Step]) -> bool:
    return step is next(other for other in steps if other["model"] == step["model"])


def _without(steps: Sequence[Step], dropped: Iterable[Step]) -> list[Step]:
    """Steps on what a dropped step gave go too, and so does a model whose first step goes."""
    dropped = list(dropped)
    gone = {step["id"] for step in dropped}
    models = {step["model"] for step in dropped if _is_first(step, steps)}
    for step in steps:
        if step["on"].get("step") in gone or step["model"] in models:
            gone.add(step["id"])
    return [step for step in steps if step["id"] not in gone]
