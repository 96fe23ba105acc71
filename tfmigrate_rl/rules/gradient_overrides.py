"""A block whose ops get another gradient, as for a gradient reversal or a straight-through sign.

It belongs to the graph that is being built, which `other_gradients` from `tf2_support.py` finds. A
tape would ignore it, so such a program gets composed functions.

```python
with tf.get_default_graph().gradient_override_map({"Sign": "Identity"}):
    bits = tf.sign(x)
```

becomes

```python
with other_gradients({"Sign": "Identity"}):
    bits = tf.sign(x)
```
"""

import ast

from tfmigrate_rl.analysis.session_needs import opens_session
from tfmigrate_rl.rules.rule import Rule, Step

_METHOD = "gradient_override_map"


def _run(step: Step) -> None:
    project = step.project
    if not (project.mentions(_METHOD) and any(opens_session(project, each) for each in project)):
        return
    for module in filter(project.editable, project):
        for item in module.nodes(ast.withitem):
            call = item.context_expr
            if isinstance(call, ast.Call) and getattr(call.func, "attr", "") == _METHOD:
                step.editor(module).replace(call.func, step.support(module, "other_gradients"))
                step.fixed(module, call, f"`{_METHOD}` is a method of the graph")


RULE = Rule("TFM411", "gradient-override", __doc__, (), _run)
