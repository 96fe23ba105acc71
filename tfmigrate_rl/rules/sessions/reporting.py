"""The findings for the sessions that stay, and the earlier edits that cannot stay with them."""

from pathlib import Path

from tfmigrate_rl.analysis.session_needs import opens_session
from tfmigrate_rl.rules import leftovers
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions import extent, refusals
from tfmigrate_rl.rules.sessions.flow.records import Trace
from tfmigrate_rl.rules.sessions.settling import Failure, Settled


def report_failures(step: Step, settled: Settled, changed: set[Path]) -> None:
    called = {module.path for program in settled.programs for module in program.called}
    for failure in settled.failures:
        cause = failure.cause
        step.decline(cause.module, cause.node, cause.refusal, cause.message)
        line = cause.module.line_on_disk(cause.node)
        refusal, message = refusals.TIED, f"this run is tied to {cause.module.path.name}:{line}"
        if not step.project.editable(cause.module):  # its own finding is not shown
            refusal, message = cause.refusal, f"{message}: {cause.message}"
        for trace in failure.traces:
            for run in trace.runs:
                if run.module is not cause.module or run.module.line_on_disk(run.call) != line:
                    step.decline(run.module, run.call, refusal, message, (cause.module, cause.node))
            _keep_whole(step, failure, trace, changed, called)


def _keep_whole(
    step: Step, failure: Failure, trace: Trace, changed: set[Path], called: set[Path]
) -> None:
    """Half a migration of a program whose session stays would run on neither version."""
    blocker = failure.cause.module, failure.cause.node
    for module in trace.abandoned:
        step.withdraw(module, leftovers.SESSION_STAYS)
    own = {module.path for module, _ in extent.changed_units(failure.project, trace)}
    for path in sorted(own | {module.path for module in extent.called(trace)}):
        module = step.project.modules[path]
        if path in changed and path in own:
            message = f"{trace.entry[0].path.name} uses this file and still needs TF1, so it runs"
            step.note(module, module.tree, f"{message} again only once it is ported too.")
        elif path in called or path in changed:
            continue
        elif not trace.runs:
            if changed and opens_session(step.project, module):
                step.leave(module, leftovers.SESSION_STAYS, blocker)
        elif not changed and any(run.module.path == path for run in trace.runs):
            step.withdraw(module, leftovers.SESSION_STAYS)
        else:
            step.leave(module, leftovers.SESSION_STAYS, blocker)
