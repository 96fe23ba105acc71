"""An RLlib model that reads `is_training`, which current Ray no longer gives to `forward`.

`ModelV2.__call__` copies the batch, and the copy's flag is always False. Batch norm and dropout
then stay in inference mode while the policy trains, with no error.

```python
class Net(TFModelV2):
    def forward(self, input_dict, state, seq_lens):
        hidden = self.norm(input_dict["obs"], training=input_dict["is_training"])
```

becomes

```python
@keeps_training_flag
class Net(TFModelV2):
    def forward(self, input_dict, state, seq_lens):
        hidden = self.norm(input_dict["obs"], training=input_dict["is_training"])
```
"""

import ast

from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.rules.rllib import catalogue
from tfmigrate_rl.rules.rule import Rule, Step

DECORATOR = "keeps_training_flag"
FLAG = "is_training"


def _run(step: Step) -> None:
    if step.target.ray is not None and step.target.ray < (2, 0):
        return
    for cls in catalogue.editable_models(step.project):
        read = _flag_read(cls)
        if read is not None and not _is_decorated(cls):
            editor = step.editor(cls.module)
            start = editor.span(cls.node)[0]
            line = f"@{step.support(cls.module, DECORATOR)}\n{editor.margin(cls.node)}class"
            editor.replace_span((start, start + len("class")), line)
            step.fixed(cls.module, read, "on current Ray this flag is always False in `forward`")


def _flag_read(cls: Definition) -> ast.AST | None:
    for node in ast.walk(cls.node):
        match node:
            case (
                ast.Subscript(ast.Name(owner), ast.Constant(key), ast.Load())
                | ast.Attribute(ast.Name(owner), key, ast.Load())
                | ast.Call(ast.Attribute(ast.Name(owner), "get"), [ast.Constant(key), *_])
            ) if key == FLAG and owner != "self":
                return node
    return None


def _is_decorated(cls: Definition) -> bool:
    decorators = getattr(cls.node, "decorator_list", ())
    return any(ast.unparse(each).endswith(DECORATOR) for each in decorators)


RULE = Rule("TFM207", "training-flag", __doc__, (), _run)
