"""An attribute that a TensorFlow object had in 1.15, and that raises in TensorFlow 2.

The list is derived from the two versions. An attribute is reported only where the code shows what
made the object. A tensor's is reported only outside functions, since a traced tensor still has it.

```python
dataset = tf.data.Dataset.range(5)
print(dataset.output_shapes)  # AttributeError: now in `dataset.element_spec`
```
"""

from tfmigrate_rl.analysis.tf_api.members import lost_members
from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.rule import Rule, Step

ELEMENT_SPEC = Refusal(
    "element-spec",
    "A dataset no longer describes its elements by this attribute.",
    "Read `shape` or `dtype` from each item of its `element_spec`.",
)
EAGER_TENSOR = Refusal(
    "eager-tensor",
    "An eager tensor is only a value. It has no name, op or graph.",
    "Keep the name in a variable of your own, or move this code into a `tf.function`.",
)
REMOVED_MEMBER = Refusal(
    "removed-member",
    "TensorFlow 2 has no such attribute on this class.",
    "Remove the use if it only set the object up, as `initializer` did. Else port it by hand.",
)
_OF_ELEMENTS = ("output_shapes", "output_types", "output_classes")


def _run(step: Step) -> None:
    for module in filter(step.project.editable, step.project):
        for node, owner in lost_members(step.project, module):
            refusal = EAGER_TENSOR if owner == "EagerTensor" else REMOVED_MEMBER
            refusal = ELEMENT_SPEC if node.attr in _OF_ELEMENTS else refusal
            step.decline(module, node, refusal, f"`{owner}.{node.attr}` is gone")


RULE = Rule("TFM902", "removed-member", __doc__, (ELEMENT_SPEC, EAGER_TENSOR, REMOVED_MEMBER), _run)
