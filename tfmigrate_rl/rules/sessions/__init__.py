"""A program that builds a graph and runs it in a session becomes functions that it calls.

Each piece of graph code turns into a function, where it stands. Its parameters are the
placeholders that it depends on, and code that several runs need is written once. `traced` is a
`tf.function` that is traced at once, so that variables, names and random starts come about in the
old order. An op that nothing ran is a function that nothing calls. Optimizers, moving averages and
the Saver keep TF1's numbers and checkpoint names. All of a session's runs change, or none.

```python
self.obs = tf.placeholder(tf.float32, [None, 4])
self.q = network(self.obs)
...
return self.sess.run(self.q, {self.obs: batch})
```

becomes

```python
self.obs = tf.TensorSpec([None, 4], tf.float32)

@traced(self.obs)
def compute_q(obs):
    return network(obs)

self.q = compute_q
...
return self.q(batch)
```
"""

import ast
import functools

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.session_needs import opens_session
from tfmigrate_rl.rules import leftovers
from tfmigrate_rl.rules.rule import Rule, Step
from tfmigrate_rl.rules.sessions import extent, refusals
from tfmigrate_rl.rules.sessions.flow.records import Trace
from tfmigrate_rl.rules.sessions.lifting import Failure, Outcome, lift
from tfmigrate_rl.sources.line_map import LineMap


def _run(step: Step) -> None:
    outcome = lift(step)
    for failure in outcome.failures:
        _report(step, failure, outcome)
    if inner := outcome.step:
        for finding in inner.findings:
            step.fixed(
                *_place(step, inner.project.modules[finding.path], finding.line), finding.message
            )
        for note in inner.notes:
            step.note(*_place(step, inner.project.modules[note.path], note.line), note.message)
        step.ties += inner.ties
    for path, text in outcome.texts.items():
        module = step.project.modules[path]
        step.editor(module).replace_span((0, len(module.text)), text)


def _report(step: Step, failure: Failure, outcome: Outcome) -> None:
    cause = failure.cause
    blocker = _place(step, cause.module, getattr(cause.node, "lineno", 1))
    step.decline(*blocker, cause.refusal, cause.message)
    where = f"{cause.module.path.name}:{step.original_line(*blocker)}"
    refusal, message = refusals.TIED, f"this run is tied to {where}"
    if not step.project.editable(blocker[0]):  # its own finding is not shown
        refusal, message = cause.refusal, f"{message}: {cause.message}"
    for trace in failure.traces:
        for run in trace.runs:
            place = _place(step, run.module, run.call.lineno)
            if (place[0], place[1].lineno) != (blocker[0], blocker[1].lineno):
                step.decline(*place, refusal, message, blocker)
        _keep_whole(step, failure, trace, outcome, blocker)


def _keep_whole(
    step: Step, failure: Failure, trace: Trace, outcome: Outcome, blocker: tuple[Module, ast.stmt]
) -> None:
    """Half a migration of a program whose session stays would run on neither version."""
    for module in trace.abandoned:
        step.withdraw(step.project.modules[module.path], leftovers.SESSION_STAYS)
    modules = {module for module, _ in extent.changed_units(failure.project, trace)}
    for path in sorted(module.path for module in modules | extent.called(trace)):
        module = step.project.modules[path]
        if path in outcome.texts and any(each.path == path for each in modules):
            message = f"{trace.entry[0].path.name} uses this file and still needs TF1, so it runs"
            step.note(module, module.tree, f"{message} again only once it is ported too.")
        elif path in outcome.reached or path in outcome.texts:
            continue
        elif not trace.runs:
            if outcome.texts and opens_session(step.project, module):
                step.leave(module, leftovers.SESSION_STAYS, blocker)
        elif not outcome.texts and any(run.module.path == path for run in trace.runs):
            step.withdraw(module, leftovers.SESSION_STAYS)
        else:
            step.leave(module, leftovers.SESSION_STAYS, blocker)


def _place(step: Step, module: Module, line: int) -> tuple[Module, ast.stmt]:
    """The same line in the text that this step was given."""
    given = step.project.modules[module.path]
    if given.text != module.text:
        line = _line_map(module.text, given.text)[line]
    return given, ast.Pass(lineno=line, col_offset=0)


_line_map = functools.lru_cache(maxsize=8)(LineMap)
RULE = Rule("TFM302", "session-lifting", __doc__, refusals.ALL, _run)
