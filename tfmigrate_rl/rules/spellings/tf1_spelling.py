"""A TF1 name or argument that TF2 spells differently, or reads differently.

Most are renames, taken from TensorFlow's own API. The rest keep their name and change their
numbers: `tf.nn.dropout`, `tf.where`, initializers, `tf.losses`, the gates of Keras's LSTM. Where
TF2 has nothing that computes the same, a short function is added to `tf2_support.py`.

```python
width = x.get_shape()[1].value
x = tf.nn.dropout(x, keep_prob)
entropy = -tf.reduce_sum(p * tf.log(p), 1, keep_dims=True)
```

becomes

```python
width = x.get_shape()[1]
x = tf.nn.dropout(x, rate=1 - keep_prob)
entropy = -tf.reduce_sum(p * tf.math.log(p), 1, keepdims=True)
```
"""

import ast

from tfmigrate_rl.analysis.dialect import Dialects
from tfmigrate_rl.analysis.tf_api import is_tf1_name, tables
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.name_uses import File, Site, sites
from tfmigrate_rl.rules.respelling import Respelling, changes_meaning, write
from tfmigrate_rl.rules.rule import Rule, Step
from tfmigrate_rl.rules.spellings import refusals
from tfmigrate_rl.rules.spellings.averages import spell_out_averaged
from tfmigrate_rl.rules.spellings.choosing import tf2_spelling
from tfmigrate_rl.rules.spellings.custom_initializers import respell_custom_initializers
from tfmigrate_rl.rules.spellings.doubts import decline_changed, note_doubts
from tfmigrate_rl.rules.spellings.flags_and_logging import import_flags
from tfmigrate_rl.rules.spellings.forwarded import respell_forwarded
from tfmigrate_rl.rules.spellings.keras_api import respell_keras_methods
from tfmigrate_rl.rules.spellings.shapes import keep_transposed_shapes, respell_dimensions
from tfmigrate_rl.rules.spellings.sizes import Sizes


def _run(step: Step) -> None:
    dialects = Dialects(step.original)
    if not any(map(step.project.tf_references, step.project)):
        return
    sizes = Sizes(step)
    for module in filter(step.project.editable, step.project):
        file = File(step, module, dialects)
        found = list(sites(file))
        for site in found:
            _respell(site)
            sizes.round(site)
        note_doubts(file, found)
        import_flags(file)
        respell_dimensions(file)
        respell_forwarded(file)
        keep_transposed_shapes(file)
        spell_out_averaged(file)
        respell_custom_initializers(file)
        respell_keras_methods(file)


def _respell(site: Site) -> None:
    step, module = site.file.step, site.file.module
    if _is_use_of_renamed_alias(site):
        return
    try:
        decline_changed(site)
        found = tf2_spelling(site)
    except Declined as declined:
        step.decline(module, site.node, declined.refusal, str(declined))
        if not site.fails_on_tf2:
            # It would run on TF2 and be wrong, and no later check could tell.
            step.withdraw(module, declined.refusal)
        return
    if found is None:
        return
    keep_root = is_v1_called_tf(site)
    if changes_meaning(site, found) or (is_tf1_name(site.dotted) and not keep_root):
        write(site, found, keep_root=keep_root)
        step.fixed(module, site.node, _message(site, found))


def is_v1_called_tf(site: Site) -> bool:
    """Whether it starts with a `tf` that is `compat.v1`, whose import may yet be made plain."""
    root = site.file.project.qualified(site.file.module, site.root)
    return root == "tensorflow.compat.v1" and ast.unparse(site.root) == "tf"


def _is_use_of_renamed_alias(site: Site) -> bool:
    """After `log = tf.log`, only that line has to change."""
    is_alias = isinstance(site.node, ast.Name) and site.file.module.value(site.node) is not None
    return is_alias and site.name in tables.renames() and site.name != "where_v2"


def _message(site: Site, found: Respelling) -> str:
    old, new = f"tf.{site.name}", found.target.removeprefix("support.")
    if found.why:
        return f"`{old}`: {found.why}"
    if new != old:
        return f"`{old}` is now `{new}`"
    if changes_meaning(site, found):
        return f"`{old}` {'returns something else' if found.wrapper else 'takes other arguments'}"
    return f"`{site.dotted}` is plain `{old}`"


RULE = Rule("TFM401", "tf1-spelling", __doc__, refusals.ALL, _run)
