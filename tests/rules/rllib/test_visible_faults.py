"""What plain `check` says of a model's contract with RLlib, with nothing run."""

import pytest

from tests.projects import migrate
from tests.rules.rllib.test_contract import FEATURES, SOUND, edited

BOX = ["Discrete(3)", "Box(-1, 1, (2,))"]
NO_VALUE = ["def value_function", "def unused"]
BY_NAME = "def variables(self, as_dict=False):\n        return {v.name: v for v in self.w}\n\n    "


@pytest.mark.parametrize(
    ("refusal", "edits"),
    [
        ("output-width", ["Dense(num_outputs)", "Dense(4)"]),
        ("missing-log-std", [*BOX, "Dense(num_outputs)", "Dense(2)"]),
        ("missing-log-std", [*BOX, "Dense(num_outputs)", "Dense(action_space.shape[0])"]),
        ("missing-value", NO_VALUE),
        ("value-shape", ["tf.reshape(self._value, [-1])", "self._value"]),
        ("static-batch", [FEATURES, f'tf.reshape({FEATURES}, [input_dict["obs"].shape[0], 5])']),
        ("cut-gradient", [FEATURES, f"tf.constant({FEATURES}.numpy())"]),
        ("not-frozen", ["# more", "self.trunk.trainable = False"]),
        ("keyed-by-name", ["def forward", BY_NAME + "def forward"]),
        ("keras-3", ["# more", "import keras\n        self.extra = keras.layers.Dense(1)"]),
    ],
)
def test_a_fault_that_the_text_shows_is_a_finding(tmp_path, refusal, edits):
    assert migrate(tmp_path, edited(*edits)).refusals == {refusal}


@pytest.mark.parametrize(
    "text",
    [
        SOUND,
        edited(*BOX, "Dense(num_outputs)", "Dense(4)"),
        edited(*NO_VALUE) + 'ALGORITHM = "DQN"\n',
        edited(*NO_VALUE, "# more", "self.num_outputs = 5"),
        edited(FEATURES, f"tf.reshape({FEATURES}, [tf.shape(state)[0], 5])"),
        edited("self._value = ", "print(features.numpy())\n        self._value = "),
    ],
)
def test_what_may_be_right_is_not(tmp_path, text):
    assert migrate(tmp_path, text).refusals == set()
