"""The four commands: plan, verify, write, report. Each returns its exit code."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from tfmigrate_rl import planning
from tfmigrate_rl.acceptance import Outcomes, accepted, remaining, write
from tfmigrate_rl.codemods.rule import Target
from tfmigrate_rl.planning import Plan
from tfmigrate_rl.report.terminal import Terminal
from tfmigrate_rl.review import review
from tfmigrate_rl.verify import Candidate, Settings, Verdict, verify_trees
from tfmigrate_rl.verify.interpreters import choose_baseline, choose_target

CLEAN, WORK_LEFT, BAD_INPUT = 0, 1, 2


def diff(
    terminal: Terminal, settings: Settings, target: Target, paths: Sequence[Path], verifying: bool
) -> int:
    plan, outcomes = _plan(terminal, settings, target, paths, verifying)
    shown = accepted(plan, outcomes, allow_unverified=True)
    terminal.patch(plan, plan.files(shown))
    terminal.outcomes(outcomes)
    terminal.findings([finding for finding in plan.findings if finding.refusal], plan.notes)
    terminal.summary(plan, "would change", shown, remaining(plan, shown)[0])
    return _exit_code(plan, any(each.verdict is Verdict.DIFFERS for each in outcomes.values()))


def check(
    terminal: Terminal, settings: Settings, target: Target, paths: Sequence[Path], verifying: bool
) -> int:
    plan, outcomes = _plan(terminal, settings, target, paths, verifying)
    terminal.findings(plan.findings, [], as_result=True)
    terminal.outcomes(outcomes)
    terminal.check_summary(plan)
    return _exit_code(plan, bool(plan.findings))


def rewrite(
    terminal: Terminal,
    settings: Settings,
    target: Target,
    paths: Sequence[Path],
    verifying: bool,
    lenient: bool,
) -> int:
    plan, outcomes = _plan(terminal, settings, target, paths, verifying)
    terminal.outcomes(outcomes)
    written = write(plan, accepted(plan, outcomes, allow_unverified=lenient))
    findings, notes = remaining(plan, written)
    terminal.findings([finding for finding in findings if finding.refusal], notes)
    terminal.written(plan, written, outcomes)
    terminal.summary(plan, "changed", written, findings)
    return _exit_code(plan, bool(findings))


def verify(terminal: Terminal, settings: Settings, old: Path, new: Path) -> int:
    with terminal.progress() as progress:
        outcome = verify_trees(old, new, settings, progress)
    terminal.comparison(outcome)
    return CLEAN if outcome.verdict.passed else WORK_LEFT


def _plan(
    terminal: Terminal, settings: Settings, target: Target, paths: Sequence[Path], verifying: bool
) -> tuple[Plan, Outcomes]:
    python, named = choose_target(settings.python), settings.baseline_python
    ran_on_tf1 = named is not None and choose_baseline(named, python).is_tf1
    ray = target.ray or python.version("ray")
    target = dataclasses.replace(target, ray=ray, ran_on_tf1=ran_on_tf1)
    plan = planning.plan(paths, target, jobs=settings.jobs)
    if not verifying or not (plan.changes or plan.rllib_models):
        return plan, {}
    from tfmigrate_rl.verify.verifier import Verifier  # slow to import

    candidates = [Candidate(each.root, plan.files([each, *each.needs])) for each in plan.changes]
    with terminal.progress() as progress, Verifier(settings, progress) as verifier:
        outcomes = dict(zip(plan.changes, verifier.changes(candidates), strict=True))
        return review(verifier.contracts, paths, target, plan, outcomes)


def _exit_code(plan: Plan, work_left: bool) -> int:
    return BAD_INPUT if plan.errors else WORK_LEFT if work_left else CLEAN
