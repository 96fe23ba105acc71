"""Reads and writes of variables through a session that is borrowed from RLlib or Keras.

An eager policy has no session: `policy._sess` is missing and `get_session()` gives None. Keras 3
has neither a session nor a working `set_value`. The rule rewrites `sess.run(v.assign(x))`,
`tf.assign`, `v.load`, `K.set_value`, `.eval()` and `initializer.run`, and drops `with sess:` and
`graph.as_default()`. A session that is fed, or that runs anything else, is left whole. One that
the program opens itself is lifted by TFM302.

An assignment of a fresh initializer from outside the policy's graph, which TF1 refused, now works.

In graph mode the new code would silently do nothing. So a trainer whose config is in sight gets
`framework="tf2"`, and code that is given a policy asserts that it runs eagerly.

```python
sess = trainer.get_policy().get_session()
with sess.graph.as_default():
    sess.run(kernel.assign(fresh))
```

becomes

```python
kernel.assign(fresh)
```
"""

import ast

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.session_needs import uses_ray
from tfmigrate_rl.analysis.tf_api import Role, names_of
from tfmigrate_rl.analysis.trainers import find_trainers
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rule import OUTSIDE_PATHS, Rule, Step
from tfmigrate_rl.rules.sessions.borrowed import refusals
from tfmigrate_rl.rules.sessions.borrowed.framework import files_to_edit, make_eager
from tfmigrate_rl.rules.sessions.borrowed.sites import Sites

_SIGNS = ("_sess", "set_value")
_GRAPH_CODE = names_of(Role.SESSION, Role.PLACEHOLDER, Role.GRAPH) | {"keras.backend.set_session"}
_SWITCHES = ("disable_eager_execution", "disable_v2_behavior")
_MUST_BE_EAGER = 'The policy must be built with framework="tf2".'


def _run(step: Step) -> None:
    project = step.project
    modules = [m for m in project if project.editable(m) and any(s in m.text for s in _SIGNS)]
    planned: list[tuple[Module, Sites]] = []
    failure = None
    for module in modules:
        sites = Sites(step, module)
        try:
            sites.plan()
            if sites.edits:
                _check_eager(step, module, sites)
                planned.append((module, sites))
        except Declined as why:
            if not sites.sessions.of_policies and _has_own_graph(step, module):
                continue  # the rule that lifts whole sessions has its turn next
            step.decline(module, why.node, why.refusal, why.message)
            failure = why if sites.sessions.of_policies else failure
    trainers = find_trainers(project) if planned else []
    # The trainers serve every file, so one that needs their session holds back the others.
    if failure and trainers:
        for module, sites in planned:
            message = "another file still needs the trainer's session"
            step.decline(module, sites.edits[0][0], refusals.GRAPH_MODE, message)
        return
    for module, sites in planned:
        _apply(step, module, sites, guard=not trainers)
    in_graphs = [each for each in trainers if not each.is_eager]
    make_eager(step, in_graphs)
    for trainer in in_graphs:
        step.fixed(trainer.module, trainer.call, 'the trainer needs framework="tf2"')
        step.tie(*files_to_edit(trainer), *(module for module, _ in planned))


def _has_own_graph(step: Step, module: Module) -> bool:
    return not uses_ray(module) and any(
        name in _GRAPH_CODE for _, name in step.project.tf_references(module)
    )


def _check_eager(step: Step, module: Module, sites: Sites) -> None:
    project, first = step.project, sites.edits[0][0]
    for other in project:
        for node, name in project.tf_references(other):
            if name in _GRAPH_CODE or (
                name in _SWITCHES and not _is_own_switch(module, other, node)
            ):
                where = f"{other.path.name}:{node.lineno}"
                raise Declined(module, first, refusals.GRAPH_MODE, f"tf.{name} stays, at {where}")
    for trainer in find_trainers(project):
        where = f"the trainer at {trainer.module.path.name}:{trainer.call.lineno}"
        if not trainer.can_be_eager:
            raise Declined(
                module, first, refusals.FRAMEWORK_UNKNOWN, f"the config of {where} is not known"
            )
        if not trainer.is_eager and not all(map(project.editable, files_to_edit(trainer))):
            raise Declined(module, first, OUTSIDE_PATHS, f"{where} must change too")


def _is_own_switch(module: Module, home: Module, node: ast.AST) -> bool:
    return home is module and isinstance(module.statement(node), ast.Expr)


def _apply(step: Step, module: Module, sites: Sites, *, guard: bool) -> None:
    editor = step.editor(module)
    if guard:
        _assert_eager(step, module, sites)
    for node, what, edit in sites.edits:
        edit()
        if what:
            step.fixed(module, node, f"{what} becomes eager code")
    for node, name in step.project.tf_references(module):
        if name in _SWITCHES:
            editor.delete(module.statement(node))
            step.fixed(module, node, f"tf.{name} is no longer needed")


def _assert_eager(step: Step, module: Module, sites: Sites) -> None:
    editor = step.editor(module)
    firsts = {module.function(node): node for node in reversed(sites.sessions.of_policies)}
    for function, node in firsts.items():
        statement = module.statement(node)
        while (outer := module.parent(statement)) not in (function, module.tree):
            statement = module.statement(outer or statement)
        line = f"assert {step.tf(module)}.executing_eagerly(), {_MUST_BE_EAGER!r}"
        editor.insert_above(statement, line)
        step.note(
            module, node, f"{_MUST_BE_EAGER} Its config is not in sight, so set that yourself."
        )


RULE = Rule("TFM301", "eager-assignment", __doc__, (*refusals.ALL, OUTSIDE_PATHS), _run)
