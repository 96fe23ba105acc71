"""An import of `compat.v1`, or a switch between TF1's and TF2's behaviour, that nothing needs.

This rule runs after the others. It waits until every use of the import means the same in TF2, and
a switch waits until the files that share its process have no TF1 left.

```python
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
```

becomes

```python
import tensorflow as tf
```
"""

import ast

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.tf1_api import tf1_uses
from tfmigrate_rl.codemods.rule import Rule, Step
from tfmigrate_rl.codemods.spellings import catalogue
from tfmigrate_rl.codemods.spellings.dialect import Dialects
from tfmigrate_rl.codemods.spellings.refusals import Declined
from tfmigrate_rl.codemods.spellings.respelling import is_v1_called_tf
from tfmigrate_rl.codemods.spellings.site import File, Site, words

_V1 = "tensorflow.compat.v1"
_FEATURES = words(
    "v2_behavior eager_execution resource_variables v2_tensorshape control_flow_v2 tensor_equality"
)
SWITCHES = frozenset(f"{way}_{feature}" for way in ("enable", "disable") for feature in _FEATURES)


class _Remains:
    """The TF1 that the other rules left in one file."""

    def __init__(self, file: File) -> None:
        self.file = file
        sites = list(catalogue.sites(file))
        self.switches = [site for site in sites if _is_switch(site)]
        under_tf = [site for site in sites if is_v1_called_tf(site) and not _is_switch(site)]
        self.bindings = _bindings_of_tf(file.module) if self._tf_is_v1() else []
        harmless: set[ast.AST | None] = {site.node for site in self.switches}
        harmless |= {site.node for site in under_tf if _means_the_same(site)}
        statements = {file.module.statement(binding) for binding in self.bindings}
        uses = [
            node
            for node, _ in tf1_uses(file.project, file.module)
            if node not in harmless and not _is_binding_of_v1(file, node, statements)
        ]
        self.has_tf1 = bool(uses)
        roots = {site.node for site in under_tf}
        self.needs_v1 = any(node in roots or ast.unparse(node) == "tf" for node in uses)

    def _tf_is_v1(self) -> bool:
        project = self.file.project
        return project.dotted(project.names.global_name(self.file.module, "tf")) == _V1


def _run(step: Step) -> None:
    project, dialects = step.project, Dialects(step.original)
    marks = ("compat", "able_", "try_import_tf")
    if not any(mark in module.text for module in project for mark in marks):
        return
    remains = [_Remains(File(step, module, dialects)) for module in project]
    graph_stays = any(each.has_tf1 for each in remains)
    # A file may take its `tf` from another, and then they have to change together.
    borrowers = [each for each in remains if each.needs_v1 and not _imports_v1(each)]
    for each in remains:
        module = each.file.module
        if not project.editable(module):
            continue
        kept = [site for site in each.switches if graph_stays]
        for site in [] if graph_stays else each.switches:
            _remove_switch(site)
        is_needed = each.needs_v1 or any(map(is_v1_called_tf, kept)) or bool(borrowers)
        if each.bindings and _imports_v1(each) and not is_needed:
            _make_plain(each)
        if each.switches and not graph_stays:
            # Whatever ran in a graph must be native before the graph goes.
            step.tie(*(other for other in project if _was_changed(step, other)), module)


def _was_changed(step: Step, module: Module) -> bool:
    return module.text != step.original.modules[module.path].text


def _is_switch(site: Site) -> bool:
    statement = site.file.module.parent(site.call) if site.call else None
    return site.name in SWITCHES and isinstance(statement, ast.Expr)


def _means_the_same(site: Site) -> bool:
    try:
        found = catalogue.respelling(site)
    except Declined:
        return False
    if found is None:
        return site.name in ("nn", "math", "keras", "keras.layers")
    return not catalogue.changes_meaning(site, found)


def _bindings_of_tf(module: Module) -> list[ast.AST]:
    return module.globals.bindings.get("tf", [])


def _is_binding_of_v1(file: File, node: ast.AST, statements: set[ast.stmt]) -> bool:
    """`tf = tensorflow.compat.v1`, or an alias or import of it that may have no use left."""
    statement = file.module.statement(node)
    is_v1 = file.project.qualified(file.module, node) == _V1
    return is_v1 and (statement in statements or isinstance(statement, ast.Assign | ast.Import))


def _imports_v1(remains: _Remains) -> bool:
    """Whether the file binds `tf` itself, in a way that can be rewritten."""
    module = remains.file.module
    return bool(remains.bindings) and all(
        _is_own_binding(module, module.statement(binding)) for binding in remains.bindings
    )


def _is_own_binding(module: Module, statement: ast.stmt) -> bool:
    match statement:
        case ast.Import(names=[_]):
            return True
        case ast.ImportFrom(module=str(source), names=[_]):
            return source.startswith("tensorflow")
        case ast.Assign(targets=[ast.Name()], value=value):
            return not isinstance(value, ast.Call | ast.Subscript)
    return False


def _remove_switch(site: Site) -> None:
    step, module = site.file.step, site.file.module
    statement = module.statement(site.node)
    editor = step.editor(module)
    editor.remove(statement, with_comments=True)
    editor.close_gap(statement, with_comments=True)
    step.fixed(module, statement, f"nothing needs `{site.name}` any more")


def _make_plain(remains: _Remains) -> None:
    file = remains.file
    step, module = file.step, file.module
    editor = step.editor(module)
    statements = [module.statement(binding) for binding in remains.bindings]
    imported = False
    for statement in statements:
        outer = module.parent(statement)
        if isinstance(outer, ast.Try) and _only_binds_tf(outer, statements, remains):
            editor.replace_statement(outer, "import tensorflow as tf")
            break
        if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Constant):
            continue
        if imported and isinstance(statement, ast.Assign):
            editor.remove(statement)
            editor.close_gap(statement)
        else:
            editor.replace_statement(statement, "import tensorflow as tf")
        imported = True
    # The earlier rules had to import TensorFlow 2 under another name.
    added = module.identifiers - step.original.modules[module.path].identifiers
    for node in module.nodes(ast.Name):
        if node.id in added and file.project.qualified(module, node) == "tensorflow":
            editor.replace(node, "tf")
    step.fixed(module, statements[0], "nothing needs `compat.v1` any more")


def _only_binds_tf(attempt: ast.Try, statements: list[ast.stmt], remains: _Remains) -> bool:
    """`try: import tensorflow.compat.v1 as tf`, with a plain import in case that fails."""
    module = remains.file.module
    inside = [*attempt.body, *(each for handler in attempt.handlers for each in handler.body)]
    switches = [module.statement(site.node) for site in remains.switches]
    known = all(
        each in switches or (each in statements and not isinstance(each, ast.Assign))
        for each in inside
    )
    return known and not attempt.orelse and not attempt.finalbody


RULE = Rule("TFM402", "needless-compat", __doc__, (), _run)
