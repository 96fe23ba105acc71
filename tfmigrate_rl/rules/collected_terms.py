"""A collection that holds the terms of a loss.

Terms are handed on by `collect` and `collected` from `tf2_support.py`, which work across the
functions that take the session's place. That covers a project's own collections, the one that
`tf.losses` fills, and what is added to `REGULARIZATION_LOSSES`. Each reader has to add the terms
up, since their order is not kept. An addition to a collection that nothing reads is dropped.

```python
tf.add_to_collection("losses", 0.01 * tf.nn.l2_loss(weights))
tf.losses.mean_squared_error(labels, outputs)
loss = tf.losses.get_total_loss(False)
```

becomes

```python
collect("losses", 0.01 * tf.nn.l2_loss(weights))
collect("losses", mean_squared_error(labels, outputs))
loss = tf.add_n(collected("losses"))
```
"""

import ast
from collections import defaultdict

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.session_needs import opens_session
from tfmigrate_rl.analysis.tf_api import Role, entry
from tfmigrate_rl.editing.calls import EditableCall, dropping
from tfmigrate_rl.editing.syntax import call_around, call_of, inside, is_alias, reads_of
from tfmigrate_rl.rules import collection_uses
from tfmigrate_rl.rules.collection_uses import (
    KEYS,
    LOSSES,
    OF_TF1,
    PENALTIES,
    READERS,
    UNSEEN,
    WRITERS,
    Use,
    is_filled_otherwise,
)
from tfmigrate_rl.rules.rule import Rule, Step

# With these, terms are also added or read in ways that are not followed here.
_OTHER_WAYS = (*UNSEEN, "import_meta_graph", "create_train_op", "optimize_loss")
_SUMS = ("add_n", "reduce_sum", "reduce_mean", "math.add_n", "summary.scalar")


def _run(step: Step) -> None:
    project = step.project
    if not any(map(project.mentions, (*WRITERS, *READERS))):
        return
    by_key: dict[str | None, list[Use]] = defaultdict(list)
    for key, use in collection_uses.uses(project):
        by_key[key].append(use)
    has_session = any(opens_session(project, module) for module in project)
    if None in by_key or not has_session or any(map(project.mentions, _OTHER_WAYS)):
        return
    if any(use.reads for use in by_key[LOSSES]) and _passes_a_loss_on(project):
        return
    totals = [use for use in by_key[LOSSES] if use.takes_penalties]
    adds_penalties = not all(use.reads for use in by_key[PENALTIES])
    is_read = {key: any(use.reads for use in uses) for key, uses in by_key.items()}
    is_read[PENALTIES] |= bool(totals)
    chosen = {
        str(key): [use for use in uses if is_read[key] or use.verb in WRITERS]
        for key, uses in by_key.items()
        if key not in OF_TF1 and not all(use.reads for use in uses)
        if not is_filled_otherwise(project, str(key))
    }
    if totals and adds_penalties and not {LOSSES, PENALTIES} <= chosen.keys():
        return
    if not all(_fits(project, use) for uses in chosen.values() for use in uses):
        return
    _remove_key_names(step, [use for uses in chosen.values() for use in uses])
    step.tie(*(use.module for uses in chosen.values() for use in uses))
    for key, uses in chosen.items():
        for use in uses:
            if use.reads:
                _read(step, key, use, adds_penalties)
            else:
                _write(step, key, use, is_read[key])
            step.fixed(use.module, use.call, f"`tf.{use.name}` uses the collection `{key}`")


def _passes_a_loss_on(project: Project) -> bool:
    """Whoever calls it adds to the collection unseen."""
    return any(
        entry(name).role is Role.LOSS and not (call_of(module, node) or is_alias(module, node))
        for module in project
        for node, name in project.tf_references(module)
    )


def _fits(project: Project, use: Use) -> bool:
    if not (use.reads and project.editable(use.module)):
        return project.editable(use.module)
    flag, scope = use.given.get("add_regularization_losses"), use.given.get("scope")
    if (scope and not is_constant(scope, None)) or (flag and not is_constant(flag, True, False)):
        return False
    return use.verb.endswith("_loss") or _is_summed(project, use.module, use.call)


def _is_summed(project: Project, module: Module, terms: ast.expr) -> bool:
    """Whether nothing is done with the list that depends on its order."""
    match parent := module.parent(terms):
        case ast.BinOp(op=ast.Add()):
            return _is_summed(project, module, parent)
        case ast.Assign([ast.Name() as name]):
            later = (x for x in reads_of(module, name) if x.lineno > (parent.end_lineno or 0))
            is_local = module.function(name) or not any(
                other is not module and other.mentions(name.id) for other in project
            )
            return bool(is_local) and all(_is_summed(project, module, each) for each in later)
        case ast.If() | ast.IfExp() if parent.test is terms:
            return True
    call = call_around(module, terms)
    function = project.qualified(module, call.func) if call else None
    return function in ("sum", "len") or project.tf_call(module, call) in _SUMS


def _remove_key_names(step: Step, uses: list[Use]) -> None:
    """Such as `key = tf.GraphKeys.LOSSES`, if only these calls read it."""
    keys = {node: use.module for use in uses for node in use.given.values()}
    named = {
        module.statement(value): module
        for node, module in keys.items()
        if isinstance(node, ast.Name) and (value := module.value(node))
        if step.project.tf(module, value) in KEYS and keys.keys() >= {*reads_of(module, node)}
    }
    for statement, module in named.items():
        step.editor(module).remove(statement)


def _read(step: Step, key: str, use: Use, adds_penalties: bool) -> None:
    module, editor = use.module, step.editor(use.module)
    tf = step.tf(module)

    def terms(name: str) -> str:
        return f"{step.support(module, 'collected')}({editor.string(name)})"

    of_regularizers = f"{tf}.losses.get_regularization_losses()"
    if use.verb == "get_total_loss":
        penalties = [of_regularizers, *([terms(PENALTIES)] if adds_penalties else [])]
        text = f"{tf}.add_n({' + '.join([terms(key), *penalties * use.takes_penalties])})"
    elif use.verb == "get_regularization_loss":
        text = f"{tf}.add_n([{tf}.losses.get_regularization_loss()] + {terms(key)})"
    else:
        text = f"{of_regularizers} + {terms(key)}" if key == PENALTIES else terms(key)
    editor.replace(use.call, text)


def _write(step: Step, key: str, use: Use, is_read: bool) -> None:
    module, editor = use.module, step.editor(use.module)
    statement, parameters = module.statement(use.call), entry(use.name).parameters
    term = use.given.get(WRITERS.get(use.verb, ""))
    is_whole = isinstance(statement, ast.Expr) and statement.value is use.call
    if term and is_whole and not is_read and not inside(term, ast.Call):
        editor.remove(statement)
        step.note(module, statement, f"Nothing reads the collection `{key}`, so this is gone.")
        return
    collect = step.support(module, "collect")

    def change(call: EditableCall) -> None:
        call.drop("loss_collection")
        call.pop("name", shift=True)
        call.to_position(WRITERS[use.verb], 0)
        call.prepend(editor.string(key))
        call.function = collect

    if term:
        editor.edit_call(use.call, parameters, change)
    else:
        editor.edit_call(use.call, parameters, dropping("loss_collection"))
        editor.replace(use.call, lambda text: f"{collect}({editor.string(key)}, {text})")


RULE = Rule("TFM406", "collected-terms", __doc__, (), _run)
