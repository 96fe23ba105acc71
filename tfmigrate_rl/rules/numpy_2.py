"""A name or argument that NumPy has removed since 1.18, which TensorFlow 1.15 came with.

It is respelled where old and new NumPy both have an exact replacement. The others are listed,
from a comparison of the two installed versions. Files with no tie to TensorFlow are not read.

```python
batch = np.reshape(state, newshape=[1, 2]).astype(np.float)
reward = np.asscalar(value)
```

becomes

```python
batch = np.reshape(state, [1, 2]).astype(float)
reward = value.item()
```

Some faults show only in a run: a list whose items differ in shape, or an array of one number that
is used as that number. Where verification meets one, it is mended and verified again.

```diff
-targets = np.reshape(targets, (32, 1))
-errors[i] = reward + gamma * q[i]
+targets = np.reshape([np.squeeze(each) for each in targets], (32, 1))
+errors[i] = np.squeeze(reward + gamma * q[i])
```
"""

import ast
import functools
from collections.abc import Iterator

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.tf_api.makers import assigned_values
from tfmigrate_rl.editing.syntax import call_of
from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.removed_numpy import gone_from_numpy, respell_names
from tfmigrate_rl.rules.rule import Rule, Step
from tfmigrate_rl.rules.seen_numpy import mend_seen_uses

GONE = Refusal(
    "gone-from-numpy",
    "NumPy 2 has no such name or argument, and no replacement means the same on both versions.",
    "Write what the message says, or what NumPy's own error says when the line runs.",
)
_REMEDIES = {
    "numpy.trapz": "`np.trapezoid`",
    "numpy.cast": "`np.asarray(x, dtype)`",
    "numpy.alen": "`len`",
    "numpy.find_common_type": "`np.result_type`",
    "numpy.issubsctype": "`np.issubdtype`",
    "interpolation=": "`method=`",
    "normed=": "`density=`",
    "ndarray.ptp": "`np.ptp(x)`",
    "ndarray.itemset": "an assignment to the index",
    "ndarray.tostring": "`tobytes`",
    "binary `fromstring`": "`np.frombuffer(x).copy()`",
}


def _uses(step: Step, module: Module) -> Iterator[tuple[ast.AST, str]]:
    gone, qualified = gone_from_numpy(), functools.partial(step.project.qualified, module)
    for node in (*module.nodes(ast.Attribute), *module.nodes(ast.alias)):
        if isinstance(getattr(node, "ctx", None), ast.Store):
            continue
        owner, _, name = (qualified(node) or "").rpartition(".")
        if name in gone.get(owner, ()) and owner != "ndarray":
            yield node, f"{owner}.{name}"
        elif isinstance(node, ast.Attribute) and node.attr in gone["ndarray"]:
            values = assigned_values(module, node.value) or [node.value]
            makers = (qualified(x.func) if isinstance(x, ast.Call) else None for x in values)
            if call_of(module, node) and all(map(_makes_an_array, makers)):
                yield node, f"ndarray.{node.attr}"
    for call in module.nodes(ast.Call):
        function, keywords = qualified(call.func), {each.arg or "" for each in call.keywords}
        yield from ((call, f"{x}=") for x in sorted(keywords & gone.get(f"{function}()", set())))
        if function == "numpy.fromstring" and "sep" not in keywords and len(call.args) < 4:
            yield call, "binary `fromstring`"


def _makes_an_array(name: str | None) -> bool:
    return name is not None and name.startswith("numpy.") and name != "numpy.dtype"


def _is_guarded(module: Module, node: ast.AST) -> bool:
    """Whether its author has provided for a NumPy that lacks it."""
    for outer in module.ancestors(node):
        test = ast.unparse(outer.test) if isinstance(outer, ast.If | ast.IfExp) else ""
        caught = [ast.unparse(x.type) for x in getattr(outer, "handlers", ()) if x.type]
        if "version" in test.lower() or "hasattr" in test or isinstance(outer, ast.ExceptHandler):
            return True
        if any(word in each for each in caught for word in ("AttributeError", "ImportError")):
            return True
    return False


def _run(step: Step) -> None:
    for module in filter(step.project.editable, step.project):
        mend_seen_uses(step, module)
        if not module.mentions("np") and not module.mentions("numpy"):
            continue
        mended = respell_names(step, module, skip=functools.partial(_is_guarded, module))
        for node in mended:
            step.fixed(module, node, f"NumPy 2 rejects `{_label(node)}`")
        covered = {*mended, *(x for node in mended for x in ast.walk(getattr(node, "func", node)))}
        for node, what in _uses(step, module):
            if node not in covered and not _is_guarded(module, node):
                remedy = f": use {_REMEDIES[what]}" if what in _REMEDIES else ""
                label = what if "`" in what else f"`{what}`"
                step.decline(module, node, GONE, f"NumPy 2 has no {label}{remedy}")


def _label(node: ast.AST) -> str:
    return f"{ast.unparse(node.func)}(...)" if isinstance(node, ast.Call) else ast.unparse(node)


RULE = Rule("TFM601", "numpy-2", __doc__, (GONE,), _run)
