"""A function that Keras 2 cut out of its graph: `K.function`, or a session's run of a model.

The statements between its inputs and its outputs move into a Python function. `K.gradients` and
`get_updates` become a tape, and a placeholder becomes the description of an argument. Callers of
a `K.function` stay as they are: they pass a list of arrays and get one.

```python
action = K.placeholder(shape=(None, 2))
loss = -K.sum(K.log(K.sum(action * model.output, axis=1)))
updates = optimizer.get_updates(loss, model.trainable_weights)
learn = K.function([model.input, action], [loss], updates=updates)
```

becomes

```python
action = tf.TensorSpec((None, 2))

@array_function([model.input, action])
def learn(model_input, action):
    with tf.GradientTape() as tape:
        model_output = model(model_input)
        loss = -K.sum(K.log(K.sum(action * model_output, axis=1)))
    gradients = tape.gradient(loss, model.trainable_weights)
    optimizer.apply_gradients(zip(gradients, model.trainable_weights))
    return [loss]
```
"""

from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.keras import refusals
from tfmigrate_rl.rules.keras.file import KerasFile, keras_files
from tfmigrate_rl.rules.keras.functions import requests
from tfmigrate_rl.rules.keras.functions.placing import place
from tfmigrate_rl.rules.keras.functions.slicing import Slice
from tfmigrate_rl.rules.rule import Rule, Step


def _run(step: Step) -> None:
    files = keras_files(step)
    runs = {file: _sliced_runs(file) for file in files}
    slices = {file: [*_sliced_functions(file), *(runs[file] or ())] for file in files}
    place({file: found for file, found in slices.items() if found})


def _sliced_functions(file: KerasFile) -> list[Slice]:
    found = []
    for call, name in file.calls():
        if name == "backend.function":
            try:
                found.append(Slice(requests.of_function(file, call)))
            except Declined as why:
                file.refuse(why.node, why.refusal, why.message)
    return found


def _sliced_runs(file: KerasFile) -> list[Slice] | None:
    """Those of a file that feeds a Keras model's own inputs, which lifting cannot follow."""
    calls = requests.runs(file)
    if not any(requests.touches_model(file, call) for call in calls):
        return None
    found = []
    for call in calls:
        try:
            found.append(Slice(requests.of_run(file, call)))
        except Declined as why:
            if requests.touches_model(file, call):
                file.refuse(why.node, why.refusal, why.message)
                return None
    return [each for each in found if each.is_of_keras]


RULE = Rule(
    "TFM503",
    "keras-function",
    __doc__,
    (refusals.GRAPH_OUT_OF_SIGHT, refusals.KERAS_STAYS),
    _run,
)
