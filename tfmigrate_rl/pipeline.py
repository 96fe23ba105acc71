"""The four commands: plan, verify, write, report. Each returns its exit code."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

from tfmigrate_rl.analysis.loading import in_python_3
from tfmigrate_rl.engine import planner
from tfmigrate_rl.engine.applying import write
from tfmigrate_rl.engine.assumptions import with_assumptions_tested
from tfmigrate_rl.engine.command_result import CLEAN, WORK_LEFT, Audience, Command, CommandResult
from tfmigrate_rl.engine.formatting import FormatterError, configured_formatter, run_formatter
from tfmigrate_rl.engine.ignoring import kept_from_plain, restricted
from tfmigrate_rl.engine.numpy_mending import mending_target
from tfmigrate_rl.engine.rllib_review import review
from tfmigrate_rl.engine.second_choice import Verdicts, better_target, failed_programs
from tfmigrate_rl.engine.unused_code import leaving_target
from tfmigrate_rl.engine.verdict_gate import Outcomes, accepted
from tfmigrate_rl.engine.withholding import edited_by
from tfmigrate_rl.model.changes import Plan
from tfmigrate_rl.model.findings import Finding
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.model.verdicts import VerifierSettings
from tfmigrate_rl.settings.baseline import Baselines, Comparison
from tfmigrate_rl.settings.options import Request
from tfmigrate_rl.sources.backups import back_up
from tfmigrate_rl.sources.source import SourceError
from tfmigrate_rl.verify.running.budget import Budget
from tfmigrate_rl.verify.running.interpreters import choose_original, choose_target

_NOT_RUN = (
    "the RLlib models were read, not run; only `check --verify` looks at computed or loaded output "
    "widths, overwritten weights, sharing across workers, and whether a batch trains"
)


def diff(terminal: Audience, request: Request) -> int:
    return _reported(terminal, _Run(terminal, request).result("diff"))


def check(terminal: Audience, request: Request, baselines: Baselines | None) -> int:
    work = _Run(terminal, request)
    run = work.result("check")
    if run.plan.rllib_models and not request.verifying:
        terminal.hint(_NOT_RUN)
    comparison = baselines.apply(run.plan, work.other_findings) if baselines else Comparison()
    return _reported(terminal, dataclasses.replace(run, baseline=comparison))


def rewrite(terminal: Audience, request: Request, allow_unverified: bool) -> int:
    lenient = allow_unverified or not request.verifying
    target = dataclasses.replace(request.target, may_assume=not lenient)
    run = _Run(terminal, dataclasses.replace(request, target=target)).result("rewrite")
    chosen = accepted(run.plan, run.outcomes, allow_unverified=lenient)
    if backup := back_up(run.plan.sources, run.plan.files(chosen)):
        terminal.at_risk(backup)
    run = dataclasses.replace(run, changes=write(run.plan, chosen))
    formatted = _format(terminal, request, run.files) if run.files else {}
    return _reported(terminal, dataclasses.replace(run, formatted=formatted))


def verify(terminal: Audience, settings: VerifierSettings, old: Path, new: Path) -> int:
    from tfmigrate_rl.verify.verifier import Verifier  # slow to import

    ported = in_python_3(old) | in_python_3(new)
    if ported:
        names = ", ".join(sorted({path.name for path in ported}))
        terminal.warning(f"ported to Python 3 for the runs, which do not check that port: {names}")
    with (
        terminal.progress() as progress,
        Verifier(settings, progress, observer=terminal) as verifier,
    ):
        outcome = verifier.trees(old, new, ported)
    terminal.comparison(outcome)
    return CLEAN if outcome.passed else WORK_LEFT


class _Run:
    """The planning and verifying that `diff`, `check` and `rewrite` have in common."""

    def __init__(self, terminal: Audience, request: Request) -> None:
        self._terminal, self._request = terminal, request
        settings, selection = request.settings, request.selection
        self._budget = Budget(settings.time_budget)
        python = choose_target(settings.python, runs=request.verifying)
        named = settings.baseline_python
        ran_on_tf1 = named is not None and choose_original(named, python).is_tf1
        ray = request.target.ray or python.version("ray")
        target = dataclasses.replace(request.target, ray=ray, ran_on_tf1=ran_on_tf1)
        with terminal.waiting("analysing..."):
            self._planner = planner.Planner(
                selection.paths, jobs=settings.jobs, cache=settings.cache
            )
            plan = self._planner.plan
            kept = kept_from_plain(plan(target), selection, lambda x: plan(target.with_faithful(x)))
            self._target = target.with_faithful(kept)
            self._first_plan = self._plan(self._target)

    def result(self, command: Command) -> CommandResult:
        plan = self._first_plan
        outcomes: Outcomes = {}
        if self._request.verifying and (plan.changes or plan.rllib_models):
            plan, outcomes = self._verified(plan)
            outcomes = with_assumptions_tested(plan, outcomes)
        changes = accepted(plan, outcomes, allow_unverified=True)
        return CommandResult(command, self._request.selection.files, plan, outcomes, changes)

    def other_findings(self) -> list[Finding]:
        """Every use of TF1, and what would be found without the plain form."""
        paths, cache = self._request.selection.paths, self._request.settings.cache
        found = planner.Planner(paths, rules=(), cache=cache).plan(Target()).findings
        if self._first_plan.plain_programs:
            found += self._plan(dataclasses.replace(self._target, faithful=True)).findings
        return found

    def _plan(self, target: Target) -> Plan:
        whole, selection = self._planner.plan(target), self._request.selection
        return restricted(whole, selection, respells_declined=target.compat_fallback)

    def _verified(self, plan: Plan) -> tuple[Plan, Outcomes]:
        from tfmigrate_rl.verify.verifier import Verifier  # slow to import

        terminal, target, budget = self._terminal, self._target, self._budget
        with (
            terminal.progress() as progress,
            Verifier(
                self._request.settings, progress, observer=terminal, budget=budget
            ) as verifier,
        ):
            terminal.interpreters(*verifier.interpreters)
            verdicts = Verdicts(verifier.changes)
            target, plan, outcomes = self._mended(target, plan, verdicts)
            if budget.left and (failed := failed_programs(plan, outcomes)):
                terminal.retrying(len(set(failed.values())))
                target = better_target(target, plan, failed, self._plan, verdicts)
                target, plan, outcomes = self._mended(target, self._plan(target), verdicts)
            if budget.left and target.may_assume and (leaving := leaving_target(target, outcomes)):
                terminal.another_round("leaving what nothing calls, and could not be run")
                other = self._plan(leaving)
                judged = verdicts.of(other, other.changes)
                if _written(other, judged) > _written(plan, outcomes):
                    target, plan, outcomes = leaving, other, judged
            return review(verifier.contracts, target, plan, outcomes, self._plan)

    def _mended(
        self, target: Target, plan: Plan, verdicts: Verdicts
    ) -> tuple[Target, Plan, Outcomes]:
        outcomes = verdicts.of(plan, plan.changes)
        while self._budget.left and (mending := mending_target(target, outcomes)):
            self._terminal.another_round("mending what the runs showed to need an older NumPy")
            target, plan = mending, self._plan(mending)
            outcomes = verdicts.of(plan, plan.changes)
        return target, plan, outcomes


def _written(plan: Plan, outcomes: Outcomes) -> set[Path]:
    return edited_by(accepted(plan, outcomes, allow_unverified=False))


def _format(terminal: Audience, request: Request, files: Mapping[Path, bytes]) -> dict[Path, bytes]:
    if request.formatter:
        try:
            return run_formatter(request.formatter, files, request.settings.timeout)
        except FormatterError as error:
            terminal.warning(
                f"the formatter failed, so the files are as they were written: {error}"
            )
        except SourceError as error:
            terminal.warning(f"the formatter failed, and its edits could not be undone: {error}")
    elif request.formatter is None and (command := configured_formatter(files)):
        terminal.hint(
            f'this project uses {command}; --formatter "{command}" runs it on what changes'
        )
    return {}


def _reported(terminal: Audience, run: CommandResult) -> int:
    terminal.report(run)
    return run.exit_code
