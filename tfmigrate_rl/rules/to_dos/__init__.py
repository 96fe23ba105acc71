"""A to-do that `--partial` left in the place of code that held a program back.

It holds the old code, and raises `NotImplementedError` when it is reached. The rest of its program
was migrated without being verified.

```python
odds = tf.contrib.sparsemax.sparsemax(logits)
```

becomes, with `--partial`,

```python
# TODO(tfmigrate-rl): tf.contrib.sparsemax.sparsemax stays
odds = todo("tf.contrib.sparsemax.sparsemax")(logits)
```
"""

import ast
from collections.abc import Iterator

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing.support_placement import support_imports
from tfmigrate_rl.editing.syntax import call_of
from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.rule import Rule, Step
from tfmigrate_rl.rules.to_dos.cuts import TENSOR, VALUE

TO_DO = Refusal(
    "to-do",
    "`--partial` took this code out, and the program raises where it is reached.",
    "Write it in TF2, then compare the result with the original by `verify OLD NEW`.",
)


def _calls(module: Module) -> Iterator[ast.Call]:
    for alias in support_imports(module):
        if alias.name in (VALUE, TENSOR):
            uses = module.names_by_id.get(alias.asname or alias.name, ())
            ours = (call_of(module, use) for use in uses if alias in module.bindings(use))
            yield from filter(None, ours)


def _run(step: Step) -> None:
    for module in step.project:
        for call in _calls(module):
            old = next((each.value for each in call.args if isinstance(each, ast.Constant)), "")
            step.decline(module, call, TO_DO, f"to do: {old!s}")


RULE = Rule("TFM904", "to-do", __doc__, (TO_DO,), _run)
