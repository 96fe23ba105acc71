"""An import of a library that is built on TF1, and does not work on today's TensorFlow.

These are TFLearn, Pretty Tensor, keras-contrib, keras-rl, Stable Baselines 2 and the agents of
OpenAI Baselines. Edits that need TF2 wait for it, in each program that loads the file.

```python
import tflearn  # ImportError, from inside the library
```
"""

from tfmigrate_rl.analysis.tf1_libraries import tf1_library_imports
from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.rule import Rule, Step

TF1_LIBRARY = Refusal(
    "tf1-library",
    "The library builds TF1 graphs or Keras 2 models, and has no release for this TensorFlow.",
    "Write its layers with Keras, or take its agents from a library that is maintained.",
)


def _run(step: Step) -> None:
    for module in step.project:
        for statement, library in tf1_library_imports(step.project, module):
            step.decline(module, statement, TF1_LIBRARY, f"`{library}` needs TF1")


RULE = Rule("TFM903", "tf1-library", __doc__, (TF1_LIBRARY,), _run)
