"""An RLlib model that breaks what RLlib needs of it, often with no error.

`rewrite` and `--verify` find these by running the migrated model. Plain `check` reports those that
its text shows, and cannot see `overwritten`, `lost-sharing`, `untrainable` or a width that is
computed or loaded. After a run, three are fixed: a value of shape `[B, 1]`, a batch size read
from `.shape[0]`, and a needless override that keys variables by name. `--add log-std` and
`--add value-head` fix two more, by adding weights.
A fix is kept only if the model, run again, gives what it gave before.

```python
def value_function(self):
    return self._value
```

becomes

```python
def value_function(self):
    return tf.reshape(self._value, [-1])
```
"""

import ast
from pathlib import Path

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.model.contract_faults import NOTE, ContractFault, ModelClass
from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.rllib import catalogue, mending
from tfmigrate_rl.rules.rllib.visible_faults import visible_faults
from tfmigrate_rl.rules.rule import Rule, Step
from tfmigrate_rl.sources.origins import MappedText
from tfmigrate_rl.sources.source import is_notebook

REFUSALS = (
    Refusal(
        "missing-log-std",
        "For a Box, RLlib splits the outputs into means and log standard deviations, so a model "
        "that gives only means loses half of its action.",
        "`--add log-std` appends a trainable `log_std`. Or double the width of the last layer.",
    ),
    Refusal(
        "output-width",
        "RLlib no longer checks the number of outputs, and samples actions that do not exist.",
        "Give the last layer `num_outputs` units.",
    ),
    Refusal(
        "missing-value",
        "Every algorithm with a critic calls `value_function`.",
        "`--add value-head` adds a small critic on the flat observation. Or write the method.",
    ),
    Refusal(
        "value-shape",
        "RLlib needs one value for each observation, as a vector.",
        "Return a tensor of shape [B], as `tf.reshape(value, [-1])` does for one of [B, 1].",
    ),
    Refusal(
        "static-batch",
        "RLlib calls a model on batches of many sizes, and traces it with that size left open.",
        "Use -1 or `tf.shape(x)[0]` for the batch size.",
    ),
    Refusal(
        "cut-gradient",
        "No gradient passes through a NumPy array, and `eager_tracing` cannot trace one.",
        "Use TensorFlow's ops, or `tf.stop_gradient` if the cut is meant.",
    ),
    Refusal(
        "keyed-by-name",
        "Eager variables can share a name, and a dict by name then drops all but one.",
        "Filter what `super()` gives for the same method, and keep its keys.",
    ),
    Refusal(
        "not-frozen",
        "RLlib reads each variable's own flag, which a layer's `trainable` does not change.",
        "Pass the layer's output through `tf.stop_gradient`, or leave its variables out of "
        "`trainable_variables()`.",
    ),
    Refusal(
        "overwritten",
        "The policy starts from other weights than those that the constructor loads.",
        'Use framework="tf2", and load last in the constructor or after the policy is built.',
    ),
    Refusal(
        "lost-sharing",
        "Each worker is a process of its own, and gets only what `variables()` lists.",
        "Define the models in a module that the script imports, and keep each shared layer in an "
        "attribute of the models that use it.",
    ),
    Refusal(
        "keras-3",
        "RLlib finds and trains only the variables of Keras 2.",
        "Install tf-keras, set TF_USE_LEGACY_KERAS=1, and write `tf.keras` for `keras`.",
    ),
    Refusal(
        "untrainable",
        "The model can be called, but a real eager policy cannot train it.",
        "Make that line work under eager execution, on tensors and on NumPy arrays.",
    ),
)


def model_classes(project: Project, root: Path) -> list[ModelClass]:
    """The models to run: those that the named files define at their top level.

    A notebook's are left out, since RLlib's workers must be able to import a model.
    """
    return [
        ModelClass(root, cls.module.path, cls.name)
        for cls in catalogue.editable_models(project)
        if project.is_rllib_model(cls)
        and cls.module.namespace(cls.node) is cls.module.globals
        and not is_notebook(cls.module.path)
    ]


def _run(step: Step) -> None:
    by_site: dict[object, ContractFault] = {}
    for fault in step.target.contract_faults:
        by_site.setdefault(fault.message if fault.kind == NOTE else fault.site, fault)
    for fault in by_site.values():
        for cls in step.project.classes():
            is_at_top = cls.module.namespace(cls.node) is cls.module.globals
            if is_at_top and (cls.module.path, cls.name) == (fault.model.path, fault.model.name):
                _report(step, cls, fault)
    for cls in filter(step.project.is_rllib_model, catalogue.editable_models(step.project)):
        family = {(x.module.path, x.name) for x in (cls, *step.project.subclasses(cls))}
        shown = {
            x.kind for x in step.target.contract_faults if (x.model.path, x.model.name) in family
        }
        for kind, node, message in visible_faults(step.project, cls):
            if kind not in shown:
                step.decline(cls.module, node, _refusal(kind), f"{cls.name}: {message}")


def _refusal(kind: str) -> Refusal:
    return next(each for each in REFUSALS if each.name == kind)


def _report(step: Step, cls: Definition, fault: ContractFault) -> None:
    module, node = _place(step, cls, fault)
    if fault.kind == NOTE:
        step.note(module, node, fault.message)
        return
    message = f"{fault.model.name}: {fault.message}"
    fix = mending.FIXES.get(fault.kind) if fault.is_to_fix(step.target.additions) else None
    if fix and fix(step, cls, Definition(module, node)):
        step.fixed(module, node, message)
    else:
        step.decline(module, node, _refusal(fault.kind), message)


def statement_at(step: Step, fault: ContractFault) -> tuple[Module, ast.AST] | None:
    """The innermost one at the fault's line."""
    module = step.project.modules.get(fault.path) if fault.path else None
    if module and step.project.editable(module):
        line = MappedText(fault.text).rewritten(str(module.text)).line_now(fault.line)
        around = [node for node in ast.walk(module.tree) if line in _lines(node)]
        if around:
            return module, min(around, key=lambda node: len(_lines(node)))
    return None


def _place(step: Step, cls: Definition, fault: ContractFault) -> tuple[Module, ast.AST]:
    """Without a line, the nearest thing in the class."""
    if found := statement_at(step, fault):
        return found
    named = (
        node
        for node in ast.walk(cls.node)
        if fault.word in (getattr(node, "attr", None), getattr(node, "arg", None))
    )
    return cls.module, next(named, cls.node)


def _lines(node: ast.AST) -> range:
    if not isinstance(node, ast.stmt):
        return range(0)
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return range(first, (node.end_lineno or first) + 1)


RULE = Rule("TFM206", "rllib-contract", __doc__, REFUSALS, _run)
