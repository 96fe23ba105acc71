"""A recurrent state that goes straight from RLlib to a Keras RNN layer.

To estimate the value of an unfinished episode, an eager policy calls the model with NumPy arrays.
Most layers convert them, but an RNN layer rejects an array as `initial_state`.

```python
def forward_rnn(self, inputs, state, seq_lens):
    outputs, h, c = self.lstm(inputs, initial_state=state)
```

becomes

```python
def forward_rnn(self, inputs, state, seq_lens):
    state = tf.nest.map_structure(tf.convert_to_tensor, state)
    outputs, h, c = self.lstm(inputs, initial_state=state)
```
"""

import ast

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.rules.rllib import catalogue
from tfmigrate_rl.rules.rule import Rule, Step

STATE_POSITION = 2
_COMMENT = "# An eager policy may pass NumPy arrays, which an RNN layer rejects.\n"


def _run(step: Step) -> None:
    for cls in catalogue.editable_models(step.project):
        for name in ("forward", "forward_rnn"):
            method = catalogue.member(cls, name)
            if isinstance(method, ast.FunctionDef) and len(method.args.args) > STATE_POSITION:
                _convert(step, cls.module, method, method.args.args[STATE_POSITION].arg)


def _convert(step: Step, module: Module, method: ast.FunctionDef, state: str) -> None:
    keywords = (node for node in ast.walk(method) if isinstance(node, ast.keyword))
    passed = [
        keyword
        for keyword in keywords
        if keyword.arg == "initial_state" and _is_unconverted(module, keyword.value, state)
    ]
    if not passed or f"convert_to_tensor, {state})" in ast.unparse(method):
        return
    tf = step.tf(module)
    first = method.body[ast.get_docstring(method) is not None]
    line = f"{state} = {tf}.nest.map_structure({tf}.convert_to_tensor, {state})"
    step.editor(module).insert_above(first, _COMMENT + line)
    step.fixed(module, passed[0], "under an eager policy this state may be a NumPy array")


def _is_unconverted(module: Module, value: ast.AST | None, state: str) -> bool:
    """Whether `value` is the parameter, or made of its parts."""
    match value:
        case ast.Name(name) if name != state:
            earlier = (b for b in module.bindings(value) if isinstance(b, ast.Name))
            sources = (module.statement(b) for b in earlier if b.lineno < value.lineno)
            return any(
                isinstance(each, ast.Assign) and _is_unconverted(module, each.value, state)
                for each in sources
                if (each.end_lineno or 0) < value.lineno
            )
        case ast.Name():
            return True
        case (
            ast.Subscript(whole)
            | ast.Starred(whole)
            | ast.Call(ast.Name("list" | "tuple"), [whole])
        ):
            return _is_unconverted(module, whole, state)
        case ast.List(parts) | ast.Tuple(parts):
            return any(_is_unconverted(module, part, state) for part in parts)
    return False


RULE = Rule("TFM205", "array-state", __doc__, (), _run)
