"""A program that builds a graph and runs it in a session becomes functions that it calls.

Most get the plain form, with objects, `tf.function` and `GradientTape`. In the faithful form, shown
here, each piece of graph code turns into a function where it stands. Its parameters are the
placeholders that it depends on, and code that several runs need is written once. `traced` is a
`tf.function` that is traced at once, so that variables, names and random starts come about in the
old order. An op that nothing ran is a function that nothing calls. Optimizers, moving averages and
the Saver keep TF1's numbers and checkpoint names. All of a session's runs change, or none.

```python
self.obs = tf.placeholder(tf.float32, [None, 4])
self.q = network(self.obs)
...
return self.sess.run(self.q, {self.obs: batch})
```

becomes

```python
self.obs = tf.TensorSpec([None, 4], tf.float32)

@traced(self.obs)
def compute_q(obs):
    return network(obs)

self.q = compute_q
...
return self.q(batch)
```
"""

from tfmigrate_rl.rules.rule import Rule
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.lifting import lift

RULE = Rule("TFM302", "session-lifting", __doc__, refusals.ALL, lift)
