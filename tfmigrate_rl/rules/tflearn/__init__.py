"""TFLearn's layers, in a program that runs its own session.

Each becomes TF1 code, which the later rules then migrate. A layer with weights becomes a short
function in the same file, under TFLearn's variable names, so that old checkpoints still restore.
All of a project's uses change, or none. `DNN`, `regression` and `is_training` have no rewrite.

```python
inputs = tflearn.input_data([None, 4])
hidden = tflearn.fully_connected(inputs, 64, activation="relu")
```

becomes

```python
inputs = tf.placeholder(tf.float32, [None, 4])
hidden = dense_layer(inputs, 64, activation=tf.nn.relu)
```
"""

import ast
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tfmigrate_rl.analysis.arguments import bind, is_constant
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf1_libraries import tf1_library_imports
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.editing.helpers import insert_helpers
from tfmigrate_rl.editing.syntax import call_of, reads_of
from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rule import OUTSIDE_PATHS, Rule, Step
from tfmigrate_rl.rules.tflearn.forms import ACTIVATIONS, FORMS, HELPERS, INITIALIZERS, Form

NO_TF1_FORM = Refusal(
    "no-tf1-form",
    "This use of TFLearn has no rewrite, so the project's other uses stay too.",
    "Write this line with TensorFlow's own functions, then run again.",
)
_BY_NAME = {"activation": ACTIVATIONS, "weights_init": INITIALIZERS, "bias_init": INITIALIZERS}
_PENALTY_READERS = ("REGULARIZATION_LOSSES", "get_regularization_loss", "get_total_loss")
_ON_OUTPUTS = ("W", "b", "beta", "gamma", "scope")
_MAKES_SWITCH = "init_training_mode"
_WITHOUT_EFFECT = ("regularizer", "weight_decay", "decay")


@dataclass
class _Use:
    module: Module
    call: ast.Call
    form: Form
    given: dict[str, ast.expr]
    spelled: dict[str, str]
    """The code for the arguments that were strings."""
    weights: list[ast.Attribute] = field(default_factory=list)
    """The reads of `W` and `b` from its result."""

    @property
    def helper(self) -> str | None:
        name = self.form.code + "_and_weights" * bool(self.weights)
        return name if name in HELPERS else None


def _run(step: Step) -> None:
    project = step.project
    if not project.mentions("tflearn"):
        return
    try:
        uses = [use for module in project for use in _uses(project, module)]
        _check_weights(project, uses)
    except Declined as cause:
        step.decline(cause.module, cause.node, cause.refusal, cause.message)
        return
    modules = list(dict.fromkeys(use.module for use in uses))
    step.tie(*modules)
    for module in modules:
        _write(step, module, [use for use in uses if use.module is module])
    for module in filter(project.editable, project) if uses else ():
        for call in module.nodes(ast.Call) if module.mentions(_MAKES_SWITCH) else ():
            if _only_makes_the_switch(module, call):
                step.editor(module).remove(module.statement(call))
                step.fixed(module, call, "nothing here turns TFLearn's training mode on")
        for statement, library in tf1_library_imports(project, module):
            if library == "tflearn" and len(getattr(statement, "names", ())) == 1:
                step.editor(module).remove(statement)


def _uses(project: Project, module: Module) -> Iterator[_Use]:
    for name in module.nodes(ast.Name):
        library = (project.qualified(module, name) or "").partition(".")[0]
        if library != "tflearn" or not isinstance(name.ctx, ast.Load):
            continue
        node = module.with_attributes(name)
        if not project.editable(module):
            raise Declined(module, node, OUTSIDE_PATHS, "it was not among the paths given")
        dotted, call = project.qualified(module, node) or "", call_of(module, node)
        if call and _only_makes_the_switch(module, call):
            continue
        form = FORMS.get(dotted.rpartition(".")[2])
        given = bind(call, [*_defaults(form)]) if form and call else None
        if not (form and call) or given is None:
            raise Declined(module, node, NO_TF1_FORM, f"`{dotted}` has no rewrite here")
        spelled: dict[str, str] = {}
        for parameter, value in given.items():
            code = _spelled(project, module, parameter, value)
            if (
                code is None
                or parameter not in _defaults(form)
                or f"{parameter}!" in form.parameters
            ):
                raise Declined(module, node, NO_TF1_FORM, f"this `{parameter}` has no rewrite")
            spelled |= {parameter: code} if code else {}
        yield _Use(module, call, form, given, spelled)


def _only_makes_the_switch(module: Module, call: ast.Call) -> bool:
    is_whole = isinstance(module.parent(call), ast.Expr)
    return is_whole and ast.unparse(call.func).endswith(f".{_MAKES_SWITCH}")


def _defaults(form: Form) -> dict[str, str]:
    pairs = (word.partition("=") for word in form.parameters.split())
    return {name.rstrip("!"): default for name, _, default in pairs}


def _spelled(project: Project, module: Module, parameter: str, value: ast.expr) -> str | None:
    """Its new code, "" if it stays as it is, or None if it has no rewrite."""
    known = (module.value(value) if isinstance(value, ast.Name) else None) or value
    if parameter in _BY_NAME:
        if isinstance(known, ast.Constant):
            return _BY_NAME[parameter].get(str(known.value).lower())
        makes_it = isinstance(known, ast.Call) and parameter != "activation"
        function = project.qualified(module, getattr(known, "func", known) if makes_it else known)
        return "" if (function or "").startswith(("tensorflow.", "tflearn.")) else None
    if parameter == "shape":  # TFLearn puts a batch axis before one that has none
        sizes = getattr(value, "elts", None) or getattr(getattr(value, "left", None), "elts", None)
        return "" if sizes and is_constant(sizes[0], None) else None
    is_read = parameter == "regularizer" and any(map(project.mentions, _PENALTY_READERS))
    return None if is_read or (parameter == "mode" and not is_constant(known, "concat")) else ""


def _check_weights(project: Project, uses: list[_Use]) -> None:
    """TFLearn hung a layer's weights on its outputs."""
    followed = set()
    for use in uses:
        match use.module.parent(use.call):
            case ast.Assign([ast.Name() as name]):
                reads = map(use.module.parent, reads_of(use.module, name))
                found = [x for x in reads if isinstance(x, ast.Attribute) and x.attr in _ON_OUTPUTS]
                is_single = len(use.module.bindings(name)) == 1 and use.module.function(name)
                is_dense = use.form is FORMS["fully_connected"]
                if found and not (is_single and is_dense and {x.attr for x in found} <= {"W", "b"}):
                    raise _unfollowed(use.module, found[0])
                use.weights = found
                followed.update(found)
    attributes = [(m, x) for m in project for x in m.nodes(ast.Attribute) if x.attr in ("W", "b")]
    own = {node.attr for _, node in attributes if isinstance(node.ctx, ast.Store)}
    for module, node in attributes if uses else ():
        if node not in followed and node.attr not in own:
            raise _unfollowed(module, node)


def _unfollowed(module: Module, node: ast.Attribute) -> Declined:
    message = f"it cannot be told which layer `{ast.unparse(node)}` belongs to"
    return Declined(module, node, NO_TF1_FORM, message)


def _write(step: Step, module: Module, uses: list[_Use]) -> None:
    editor, used = step.editor(module), {use.helper for use in uses}
    names = {each: step.fresh_name(module, each) for each in HELPERS if each in used}
    names["tf"] = step.tf(module)
    for use in uses:
        change = functools.partial(_change, use, names)
        editor.edit_call(use.call, [*_defaults(use.form)], change)
        step.fixed(module, use.call, f"`{ast.unparse(use.call.func)}` is TFLearn's")
        if use.weights and isinstance(assignment := module.parent(use.call), ast.Assign):
            result = ast.unparse(assignment.targets[0])
            kept = {each: step.fresh_name(module, f"{result}_{each}") for each in ("W", "b")}
            editor.replace(assignment.targets[0], ", ".join([result, *kept.values()]))
            for read in use.weights:
                editor.replace(read, kept[read.attr])
    sources = (HELPERS[each].format(**names) for each in names if each in HELPERS)
    insert_helpers(editor, sources, min(use.call.lineno for use in uses))


def _change(use: _Use, names: dict[str, str], call: EditableCall) -> str | None:
    for parameter, code in use.spelled.items():
        call[parameter] = code.format(**names)
    if use.helper is None:
        defaults = _defaults(use.form).items()
        values = {name: call.get(name, default.format(**names)) for name, default in defaults}
        code = use.form.code if "seed" in call else re.sub(r"(, )?{seed}", "", use.form.code)
        return code.format(**values, **names)
    call.function = names[use.helper]
    call.drop(*_WITHOUT_EFFECT)
    return None


RULE = Rule("TFM407", "tflearn", __doc__, (NO_TF1_FORM, OUTSIDE_PATHS), _run)
