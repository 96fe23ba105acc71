"""With `--compat-fallback`, TF1 code that stays is respelled so that it runs on TF2.

It runs in graph mode through `compat.v1`, and is still listed as work to do. A later run can
make it native.

```python
x = tf.placeholder(tf.float32, [None, 4])
y = tf.reduce_sum(tf.layers.dense(x, 2), 1, keep_dims=True)
```

becomes

```python
tf.compat.v1.disable_v2_behavior()

x = tf.compat.v1.placeholder(tf.float32, [None, 4])
y = tf.reduce_sum(v1_layers.dense(x, 2), 1, keepdims=True)
```
"""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

from tfmigrate_rl.analysis.dialect import Dialects
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.tf_api import tf1_uses
from tfmigrate_rl.editing.support_placement import NAME as SUPPORT
from tfmigrate_rl.rules.fallback import idioms
from tfmigrate_rl.rules.fallback.names import NO_COMPAT, Names
from tfmigrate_rl.rules.fallback.programs import GraphPrograms
from tfmigrate_rl.rules.fallback.restoring import stand_ins
from tfmigrate_rl.rules.fallback.switch import MARK, switch_to_graph
from tfmigrate_rl.rules.name_uses import File
from tfmigrate_rl.rules.removed_numpy import respell_numpy
from tfmigrate_rl.rules.respelling import Handler
from tfmigrate_rl.rules.rule import Rule, Step


def was_applied(module: Module) -> bool:
    """Whether an earlier run's fallback wrote this file."""
    return MARK in module.text or bool(stand_ins(module))


def given(shared: Mapping[Path, str], native: Handler) -> Rule:
    """The rule, told what the native rules know.

    In the `shared` texts all but the sharing still means what its author wrote. `native` gives a
    name's spelling in TF2, which is preferred to `compat.v1` where it suits a graph.
    """
    return dataclasses.replace(RULE, run=lambda step: _run(step, shared, native))


def _run(
    step: Step, shared: Mapping[Path, str] | None = None, native: Handler = lambda _: None
) -> None:
    project, dialects = step.project, Dialects(step.original)
    unmigrated = step.original.with_texts(shared) if shared else step.original
    programs = GraphPrograms(project, unmigrated)
    names = (name for module in project for _, name in project.tf_references(module))
    has_arg_scopes = any(name.endswith("arg_scope") for name in names)
    for module in filter(project.editable, project):
        original = step.original.modules[module.path]
        if module.path.stem == SUPPORT or not (
            step.target.compat_fallback or was_applied(original)
        ):
            continue
        file = File(step, module, dialects)
        respell_numpy(step, module)
        if module in programs.members or any(tf1_uses(project, module)):
            as_written = module.text == unmigrated.modules[module.path].text
            Names(file, native, as_written=as_written, has_arg_scopes=has_arg_scopes).respell()
            idioms.respell_type_checks(file)
            if not switch_to_graph(file, programs):
                idioms.respell_dimensions(file)


RULE = Rule("TFM801", "compat-fallback", __doc__, (NO_COMPAT,), _run)
