"""The job that works out, by trying the original, which steps exercise a module's models."""

import dis
import inspect
import json
import os
import re
from typing import Any, Dict, List, Optional, Set, Tuple

from ..context import describe_error
from ..driving import modules
from ..driving.callables import Step
from ..driving.steps import Driver
from ..observers.values import leaves
from ..observers.watch import Watch
from ..planning import members, trials
from ..planning.calls import Calls
from ..planning.search import Arguments, Trial
from ..planning.trials import Bench
from ..rllib import environment_steps, planning, policies

Model = Dict[str, Any]

ROUNDS = (3, 2, 2)
# Called many times a round, so that there is something to learn from.
STORES = re.compile(r"store|remember|^add|observe|append|record|push|perceive")
STORES_PER_ROUND = 40
MAX_INSTANCES, MAX_RETURNED, MAX_DEPTH = 4, 3, 2


def run(job: Dict[str, Any], out_dir: str) -> None:
    watch = Watch(dict(job, steps=[]), out_dir)
    watch.install()
    trials.install()
    driver = Driver(watch)
    driver.load([(model["id"], model["path"]) for model in job["models"]])
    bench = Bench(watch, driver)
    plan: Dict[str, Any] = {"models": _plan_models(bench, job["models"]), "steps": bench.steps}
    is_complete = not any(report["error"] for report in plan["models"].values())
    trace = bench.rehearsal.trace(bench.steps, driver.steps_run) if is_complete else None
    if trace is not None:
        watch.write(trace)
    with open(os.path.join(out_dir, "plan.json"), "w") as file:
        json.dump(plan, file)


def _plan_models(bench: Bench, models: List[Model]) -> Dict[str, Any]:
    known: Arguments = {}
    reports: Dict[str, Any] = {}
    # A second pass, since one function may need the variables that a later one makes.
    for _ in range(2):
        planned = sum(not report["error"] for report in reports.values())
        for model in models:
            earlier = reports.get(model["id"])
            if bench.is_long or (earlier and not (planned and _may_work_later(earlier))):
                continue
            bench.watch.announce(model["id"])
            bench.begin_model()
            report = reports[model["id"]] = Planner(bench, model, known).plan()
            if report["error"]:
                bench.abandon_model()
    return reports


def _may_work_later(report: Dict[str, Any]) -> bool:
    message = (report["error"] or {}).get("message", "")
    return bool(re.search(r"does not exist|at least one|empty|No variables|None", message))


class Planner:
    def __init__(self, bench: Bench, model: Model, known: Arguments) -> None:
        self.bench = bench
        self.model = model
        self.calls = Calls(bench, model, known)
        self.names = set(bench.watch.job["new_names"])
        # The lines that the constructor ran.
        self._built: Set[Tuple[str, int]] = set()
        self.report: Dict[str, Any] = {"error": None, "undriven": {}, "guess": {}, "inputs": {}}

    def plan(self) -> Dict[str, Any]:
        model, description = self.model, self.model["description"]
        path, _, name = description.get("factory", model["id"]).rpartition(":")
        base = {"model": model["id"], "on": {"path": path, "name": name}, "label": name + "()"}
        base.update(scoped=model["scoped"], idle_averages=self.calls.usage.has_idle_averages)
        try:
            target = getattr(modules.load(path), name) if name else modules.load(path)
        except (Exception, SystemExit) as error:
            return dict(self.report, error=describe_error(error), kind=model["kind"])
        if not name:
            self.report["kind"] = "module"
            self._plan_module(dict(base, label=path), target)
        elif model["env_configs"] is not None and "factory" not in description:
            trial = environment_steps.plan(self.bench, base, target, model)
            self.report.update(error=trial.error, kind="environment")
        elif policies.is_model_class(target):
            trial, setup = planning.plan(self.bench, base, target, model)
            self.report.update(error=trial.error, rllib=setup, kind="RLlib model")
        else:
            self.report["kind"] = _kind(target, model["session"])
            self._plan_callable(base, target)
        return self.report

    def _plan_module(self, base: Step, module: Any) -> None:
        step = self.bench.add(dict(base, kind="read", arguments=[]))
        self.bench.driver.run(step)
        self._read_fields(step, module)
        self._explore(step, None, module, [], depth=MAX_DEPTH)

    def _plan_callable(self, base: Step, target: Any) -> None:
        sessions = set(self.bench.watch.updates.sessions.values())
        first, trial, guess = self.calls.first(base, target)
        self.report.update(error=trial.error, guess=self.calls.suggestion(base, guess))
        if first is None or self.bench.is_long:
            return
        opened = set(self.bench.watch.updates.sessions.values()) - sessions
        has_own_session = not all(map(self.bench.driver.owns, opened))
        self._built = self.bench.watch.lines.run_in(first["id"])
        uses = self._follow(first, depth=1)
        is_trained = self.model["session"] or self.bench.watch.updates.count > 0
        self._repeat(uses, first, first, ROUNDS[0] - 1 if is_trained else 0)
        usage = self.calls.usage
        # An object with a session of its own shares nothing with another, whoever makes that.
        is_sealed = has_own_session and (inspect.isclass(target) or bool(uses))
        variations = self.calls.variations(first, target)[not (usage.is_repeated or is_sealed) :]
        may_have_graph = inspect.isclass(target) and (usage.makes_graphs or self.model["scoped"])
        others = 0
        for changes in variations[:MAX_INSTANCES] if uses else variations:
            if self.bench.is_long:
                return
            fresh = dict(first, unasked=not usage.is_repeated, new_graph=is_sealed)
            # A graph that only the probe makes has a table of its own as its counterpart.
            fresh["is_plain_repeat"] = is_sealed and not changes[0]
            fresh["scoped"] = first["scoped"] or not usage.is_repeated
            again = "{}, {}".format(first["label"], "another instance" if uses else "called again")
            other = self.calls.vary(dict(fresh, label=again), changes)
            if other is not None:
                others += 1
                self._repeat(uses, first, other, ROUNDS[1] if is_trained else 1)
        if uses and not others and self.model["session"] and may_have_graph and usage.is_repeated:
            # One graph takes only one of them, so a second agent needs a second graph.
            label = first["label"] + ", another instance"
            other = self.calls.vary(dict(first, label=label, new_graph=True), [{}])
            if other is not None:
                self._repeat(uses, first, other, ROUNDS[1])
        self._repeat(uses, first, first, ROUNDS[2] if is_trained else 0)
        self._close(first)

    def _close(self, first: Step) -> None:
        """It ends the object's life, so it comes last."""
        value = self.bench.driver.results.get(first["id"])
        if members.is_projects(getattr(value, "close", None)) and "close" in self.names:
            step = {"model": first["model"], "on": {"step": first["id"], "leaf": None}}
            step.update(member="close", label=first["label"].rstrip("()") + ".close()")
            self.bench.attempt(dict(step, kind="call", arguments=[], required=[]), is_stateful=True)

    def _is_builder(self, owner: Any, name: str) -> bool:
        """Whether the constructor ran this method, and nothing outside the class calls it."""
        if not (self.model["session"] and self.calls.usage.is_inner(name)):
            return False
        code = getattr(inspect.unwrap(getattr(owner, name)), "__code__", None)
        lines = [line for _, line in dis.findlinestarts(code)] if code else []
        return any((code.co_filename, line) in self._built for line in lines if code)

    def _follow(self, step: Step, depth: int) -> List[Step]:
        """Use the objects and functions that a step gave. Returns the steps that do."""
        count = len(self.bench.steps)
        result = self.bench.driver.results.get(step["id"])
        parts = [leaf for _, leaf in leaves(result)]
        if len(parts) == 1 and parts[0] is result and members.is_projects(result):
            self._read_fields(step, result)
        usable = [i for i, p in enumerate(parts) if members.is_projects(p) or members.is_keras(p)]
        for position in usable[:MAX_RETURNED]:
            self._explore(step, position, parts[position], members.methods(parts[position]), depth)
        return self.bench.steps[count:]

    def _read_fields(self, step: Step, value: Any) -> None:
        names = members.tensor_fields(value)
        step["attributes"] = [name for name in names if name in self.names]
        step["gradients"] = bool(step["attributes"])

    def _explore(
        self, origin: Step, leaf: Optional[int], value: Any, methods: List[str], depth: int
    ) -> None:
        base = {"model": self.model["id"], "on": {"step": origin["id"], "leaf": leaf}}
        owner = origin["label"].rstrip("()")
        waiting = [name for name in methods if not name or name in self.names]
        waiting = [name for name in waiting if not (name and self._is_builder(value, name))]
        failures: Dict[str, Any] = {}
        # Twice, since `learn` may fail until `store` has been called.
        for _ in range(2):
            failures = {}
            for name in waiting:
                label = "{}.{}()".format(owner, name) if name else origin["label"] + "(...)"
                trial = self._use(dict(base, member=name or None, label=label), depth)
                if self.bench.is_long:
                    return
                if trial.error:
                    failures[name] = trial.error
            if len(failures) == len(waiting) or list(failures) == waiting[-len(failures) :]:
                break
            waiting = list(failures)
        self.report["undriven"].update({name or "__call__": e for name, e in failures.items()})
        for name, feeds in members.operation_fields(value).items():
            if name in self.names:
                step = dict(base, member=name, label="{}.{}".format(owner, name), arguments=feeds)
                self.bench.attempt(dict(step, kind="run"), is_stateful=True)
        if not self.model["session"]:
            for name in members.keras_fields(value):
                if name in self.names and self._has_unused_variables():
                    label = "{}.{}(...)".format(owner, name)
                    self._use(dict(base, member=name, label=label), MAX_DEPTH)

    def _has_unused_variables(self) -> bool:
        return any(not record.used for record in self.bench.watch.ledger.records)

    def _use(self, base: Step, depth: int) -> Trial:
        target = self.bench.driver.target(base)
        inputs = members.keras_inputs(target)
        if members.is_keras(target):
            base = dict(base, losses=True)
        if inputs is not None:
            step = dict(base, kind="call", arguments=inputs, packed=True, gradients=True)
            trial = self.bench.attempt(step)
            if not trial.error and any(map(_has_training_mode, self.bench.watch.sharing.layers)):
                self.calls.vary(step, [{"training": {"value": True}}])
            return trial
        first, trial, guess = self.calls.first(base, target)
        offered = self.calls.suggestion(base, guess)
        self.report["inputs"].update({name: s for name, s in offered.items() if "shape" in s})
        if first is None or self.bench.is_long:
            return trial
        if self.model["session"] and STORES.search(base["member"] or ""):
            first["repeat"] = STORES_PER_ROUND
            self.bench.driver.run(first)
        if depth < MAX_DEPTH and not self._gave_its_owner(first):
            self._follow(first, depth + 1)
        for changes in self.calls.variations(first, target)[self.model["session"] :]:
            self.calls.vary(first, changes)
        return trial

    def _gave_its_owner(self, step: Step) -> bool:
        driver = self.bench.driver
        return driver.results[step["id"]] is driver.target(dict(step, member=None))

    def _repeat(self, uses: List[Step], first: Step, origin: Step, rounds: int) -> None:
        """Make the same calls, with new data, on the object that `origin` gave."""
        for _ in range(rounds):
            renumbered = {first["id"]: origin["id"]}
            for step in uses:
                on = dict(step["on"], step=renumbered.get(step["on"]["step"]))
                suffix = "" if origin is first else origin["label"][len(first["label"]) :]
                copy = dict(step, on=on, label=step["label"] + suffix)
                if self.model["session"]:
                    renumbered[step["id"]] = self.bench.add(copy)["id"]
                elif on["step"] is not None and not self.bench.attempt(copy).error:
                    renumbered[step["id"]] = self.bench.steps[-1]["id"]


def _has_training_mode(layer: Any) -> bool:
    return any(hasattr(layer, field) for field in ("rate", "momentum", "dropout", "stddev"))


def _kind(target: Any, uses_session: bool) -> str:
    if not inspect.isclass(target):
        return "function"
    if hasattr(target, "add_weight"):
        return "Keras model" if hasattr(target, "fit") else "Keras layer"
    return "agent" if uses_session else "class"
