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
import functools
from collections.abc import Iterable

from tfmigrate_rl.analysis.dialect import Dialects
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.programs import Programs
from tfmigrate_rl.analysis.session_needs import opens_session
from tfmigrate_rl.analysis.tf_api import Role, tf1_uses
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.name_uses import File, Site, sites
from tfmigrate_rl.rules.respelling import changes_meaning
from tfmigrate_rl.rules.rule import Rule, Step
from tfmigrate_rl.rules.spellings.choosing import tf2_spelling
from tfmigrate_rl.rules.spellings.tf1_spelling import is_v1_called_tf

_V1 = "tensorflow.compat.v1"


class _RemainingTf1:
    """The TF1 that the other rules left in one file."""

    def __init__(self, file: File) -> None:
        self.file = file
        found = list(sites(file))
        self.switches = [site for site in found if _is_switch(site)]
        under_tf = [site for site in found if is_v1_called_tf(site) and not _is_switch(site)]
        tf = file.project.dotted(file.project.names.global_name(file.module, "tf"))
        self.bindings = file.module.globals.bindings.get("tf", []) if tf == _V1 else []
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
        names = (file.project.qualified(file.module, node) or "" for node in uses)
        # It may have `compat.v1` from a file that it imports.
        self.borrows_v1 = any(name.startswith(_V1) for name in names) and not _imports_v1(self)


def _run(step: Step) -> None:
    project, dialects = step.project, Dialects(step.original)
    marks = ("compat", "able_", "try_import_tf", "tf2")
    if not any(mark in module.text for module in project for mark in marks):
        return
    programs = Programs(project)
    remains = functools.cache(lambda module: _RemainingTf1(File(step, module, dialects)))
    for module in filter(project.editable, project):
        if not any(mark in module.text for mark in marks):
            continue
        own = remains(module)
        importers = [other for other in project if module in programs.imported(other)]
        process = {module, *importers}.union(*map(programs.imported, (module, *importers)))
        switches_stay = bool(own.switches) and _needs_graph(step, own, map(remains, process))
        if own.switches and not switches_stay:
            for site in own.switches:
                _remove_switch(site)
            # Whatever ran in a graph must be native before the graph goes.
            step.tie(module, *(other for other in process if _was_changed(step, other)))
        is_needed = own.needs_v1 or (switches_stay and any(map(is_v1_called_tf, own.switches)))
        if _imports_v1(own) and not (is_needed or any(remains(m).borrows_v1 for m in importers)):
            _make_plain(own)
            _call_it_tf(own.file, is_imported=True)
            borrowers = (m for m in importers if _was_changed(step, m) and "compat" not in m.text)
            step.tie(module, *borrowers)
        elif "tf" not in module.identifiers:
            _call_it_tf(own.file, is_imported=False)


def _needs_graph(step: Step, own: _RemainingTf1, process: Iterable[_RemainingTf1]) -> bool:
    module = own.file.module
    had_session = opens_session(step.original, step.original.modules[module.path])
    if had_session and not opens_session(step.project, module):
        return False  # its code is eager now, whatever else its imports hold
    return any(each.has_tf1 for each in process)


def _was_changed(step: Step, module: Module) -> bool:
    return module.text != step.original.modules[module.path].text


def _is_switch(site: Site) -> bool:
    statement = site.file.module.parent(site.call) if site.call else None
    return site.entry.role is Role.SWITCH and isinstance(statement, ast.Expr)


def _means_the_same(site: Site) -> bool:
    try:
        found = tf2_spelling(site)
    except Declined:
        return False
    if found is None:
        return site.name in ("nn", "math", "keras", "keras.layers")
    return not changes_meaning(site, found)


def _is_binding_of_v1(file: File, node: ast.AST, statements: set[ast.stmt]) -> bool:
    """`tf = tensorflow.compat.v1`, or an alias or import of it that may have no use left."""
    statement = file.module.statement(node)
    is_v1 = file.project.qualified(file.module, node) == _V1
    return is_v1 and (statement in statements or isinstance(statement, ast.Assign | ast.Import))


def _imports_v1(remains: _RemainingTf1) -> bool:
    """Whether the file binds `tf` itself, in a way that can be rewritten."""
    module = remains.file.module
    return bool(remains.bindings) and all(
        _is_own_binding(module.statement(binding)) for binding in remains.bindings
    )


def _is_own_binding(statement: ast.stmt) -> bool:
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
    step.editor(module).delete(statement, with_comments=True)
    step.fixed(module, statement, f"nothing needs `{site.name}` any more")


def _make_plain(remains: _RemainingTf1) -> None:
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
            editor.delete(statement)
        else:
            editor.replace_statement(statement, "import tensorflow as tf")
        imported = True
    step.fixed(module, statements[0], "nothing needs `compat.v1` any more")


def _call_it_tf(file: File, *, is_imported: bool) -> None:
    """The earlier rules had to import TensorFlow 2 under another name."""
    module, project = file.module, file.project
    added = module.identifiers - file.step.original.modules[module.path].identifiers - {"tf"}
    for alias in module.nodes(ast.alias):
        if alias.asname in added and project.qualified(module, alias) == "tensorflow":
            editor = file.step.editor(module)
            for use in module.uses(module.globals, alias.asname or ""):
                editor.replace(use, "tf")
            if not is_imported:
                editor.replace(alias, "tensorflow as tf")


def _only_binds_tf(attempt: ast.Try, statements: list[ast.stmt], remains: _RemainingTf1) -> bool:
    """`try: import tensorflow.compat.v1 as tf`, with a plain import in case that fails."""
    module = remains.file.module
    inside = [*attempt.body, *(each for handler in attempt.handlers for each in handler.body)]
    switches = [module.statement(site.node) for site in remains.switches]
    known = all(
        each in switches or (each in statements and not isinstance(each, ast.Assign))
        for each in inside
    )
    return known and not attempt.orelse and not attempt.finalbody


RULE = Rule("TFM402", "needless-compat", __doc__, (), _run, needs_tidying=True)
