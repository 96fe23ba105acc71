"""A collection of the project's own, whose items are picked out, or whose order matters.

`keep` and `kept` from `tf2_support.py` take its place. They hold composed functions and variables,
and go into a saved graph as the collection did. The key has to be a constant. What a project adds
to `UPDATE_OPS` is kept in the same way.

```python
tf.add_to_collection("outputs", scores)
scores = tf.get_collection("outputs")[0]
```

becomes

```python
keep("outputs", scores)
scores = kept("outputs")[0]
```
"""

import ast
from collections import defaultdict

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.session_needs import mentions_role, opens_session
from tfmigrate_rl.analysis.tf_api import Role
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.rules import collection_uses
from tfmigrate_rl.rules.collection_uses import UPDATES, Use
from tfmigrate_rl.rules.rule import Rule, Step

_HELPERS = {"add_to_collection": "keep", "get_collection": "kept"}


def _run(step: Step) -> None:
    project = step.project
    if not any(map(project.mentions, _HELPERS)) or any(
        map(project.mentions, collection_uses.UNSEEN)
    ):
        return
    by_key: dict[str | None, list[Use]] = defaultdict(list)
    for key, use in collection_uses.uses(project):
        by_key[key].append(use)
    if None in by_key or not any(opens_session(project, module) for module in project):
        return
    # Each graph had its own, and only a loaded one is told from the others.
    has_graphs = any(mentions_role(project, module, Role.GRAPH) for module in project)
    if has_graphs and not project.mentions("import_meta_graph"):
        return
    for key, uses in by_key.items():
        if _is_own(step, str(key), uses):
            step.tie(*(use.module for use in uses))
            for use in uses:
                _replace(step, use)
        elif key == UPDATES and _has_own_updates(project, uses):
            step.tie(*(use.module for use in uses))
            for use in uses:
                _replace_update(step, use)


def _is_own(step: Step, key: str, uses: list[Use]) -> bool:
    project = step.project
    is_filled = not all(use.reads for use in uses) or project.mentions("import_meta_graph")
    return (
        (is_filled or key not in collection_uses.FILLED_BY_TF1)
        and key not in (*collection_uses.OF_TF1, collection_uses.LOSSES, collection_uses.PENALTIES)
        and not collection_uses.is_filled_otherwise(project, key)
        and _are_whole(project, uses)
    )


def _has_own_updates(project: Project, uses: list[Use]) -> bool:
    is_filled = not all(use.reads for use in uses)
    return is_filled and _are_whole(project, uses) and not project.mentions("import_meta_graph")


def _are_whole(project: Project, uses: list[Use]) -> bool:
    return all(
        use.name in _HELPERS
        and project.editable(use.module)
        and is_constant(use.given.get("scope", ast.Constant(None)), None)
        for use in uses
    )


def _replace_update(step: Step, use: Use) -> None:
    """Those of the batch norms stay in TF1's collection, which the sharing rule takes."""
    editor, helper = step.editor(use.module), step.support(use.module, _HELPERS[use.name])
    key = editor.string(UPDATES)
    if use.reads:
        editor.replace(use.call, lambda text: f"[*{text}, *{helper}({key})]")
    else:
        editor.replace(use.call, lambda _: f"{helper}({key}, {editor.text(use.given['value'])})")
    step.fixed(use.module, use.call, "the project adds updates of its own to `UPDATE_OPS`")


def _replace(step: Step, use: Use) -> None:
    def change(call: EditableCall) -> None:
        call.function = step.support(use.module, _HELPERS[use.name])
        call.drop("scope")
        call.rename("name", "key")

    parameters = ("key", "scope") if use.reads else ("name", "value")
    step.editor(use.module).edit_call(use.call, parameters, change)
    step.fixed(use.module, use.call, f"`tf.{use.name}` uses a collection of the project's own")


RULE = Rule("TFM410", "kept-tensors", __doc__, (), _run)
