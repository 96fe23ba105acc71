"""The four commands: plan, verify, write, report. Each returns its exit code."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from tfmigrate_rl.engine import planner
from tfmigrate_rl.engine.applying import write
from tfmigrate_rl.engine.command_result import CLEAN, WORK_LEFT, Audience, Command, CommandResult
from tfmigrate_rl.engine.ignoring import restricted
from tfmigrate_rl.engine.rllib_review import review
from tfmigrate_rl.engine.verdict_gate import Outcomes, accepted
from tfmigrate_rl.model.changes import Plan
from tfmigrate_rl.model.findings import Finding
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.model.verdicts import Candidate, VerifierSettings
from tfmigrate_rl.settings.baseline import Baselines, Comparison
from tfmigrate_rl.settings.options import Request
from tfmigrate_rl.sources.backups import back_up
from tfmigrate_rl.verify.running.budget import Budget
from tfmigrate_rl.verify.running.interpreters import choose_original, choose_target


def diff(terminal: Audience, request: Request) -> int:
    return _reported(terminal, _plan("diff", terminal, request))


def check(terminal: Audience, request: Request, baselines: Baselines | None) -> int:
    run = _plan("check", terminal, request)

    def every_use() -> list[Finding]:
        return planner.plan(request.selection.paths, Target(), rules=()).findings

    comparison = baselines.apply(run.plan, every_use) if baselines else Comparison()
    return _reported(terminal, dataclasses.replace(run, baseline=comparison))


def rewrite(terminal: Audience, request: Request, allow_unverified: bool) -> int:
    run = _plan("rewrite", terminal, request)
    lenient = allow_unverified or not request.verifying
    chosen = accepted(run.plan, run.outcomes, allow_unverified=lenient)
    if backup := back_up(run.plan.sources, run.plan.files(chosen)):
        terminal.at_risk(backup)
    return _reported(terminal, dataclasses.replace(run, changes=write(run.plan, chosen)))


def verify(terminal: Audience, settings: VerifierSettings, old: Path, new: Path) -> int:
    from tfmigrate_rl.verify.verifier import Verifier  # slow to import

    with (
        terminal.progress() as progress,
        Verifier(settings, progress, observer=terminal) as verifier,
    ):
        outcome = verifier.trees(old, new)
    terminal.comparison(outcome)
    return CLEAN if outcome.passed else WORK_LEFT


def _plan(command: Command, terminal: Audience, request: Request) -> CommandResult:
    settings, target, selection = request.settings, request.target, request.selection
    budget = Budget(settings.time_budget)
    python, named = choose_target(settings.python), settings.baseline_python
    ran_on_tf1 = named is not None and choose_original(named, python).is_tf1
    ray = target.ray or python.version("ray")
    target = dataclasses.replace(target, ray=ray, ran_on_tf1=ran_on_tf1)

    def make_plan(paths: Sequence[Path], target: Target) -> Plan:
        whole = planner.plan(paths, target, jobs=settings.jobs)
        return restricted(whole, selection, respells_declined=target.compat_fallback)

    with terminal.waiting("analysing..."):
        plan = make_plan(selection.paths, target)
    outcomes: Outcomes = {}
    if request.verifying and (plan.changes or plan.rllib_models):
        from tfmigrate_rl.verify.verifier import Verifier  # slow to import

        with (
            terminal.progress() as progress,
            Verifier(settings, progress, observer=terminal, budget=budget) as verifier,
        ):
            terminal.interpreters(*verifier.interpreters)
            candidates = [Candidate(c.root, plan.files([c, *c.needs])) for c in plan.changes]
            outcomes = dict(zip(plan.changes, verifier.changes(candidates), strict=True))
            contracts = verifier.contracts
            plan, outcomes = review(contracts, selection.paths, target, plan, outcomes, make_plan)
    changes = accepted(plan, outcomes, allow_unverified=True)
    return CommandResult(command, selection.files, plan, outcomes, changes)


def _reported(terminal: Audience, run: CommandResult) -> int:
    terminal.report(run)
    return run.exit_code
