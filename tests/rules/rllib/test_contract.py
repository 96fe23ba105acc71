"""Faults that only running a model shows. Each is a finding with its remedy, or is fixed."""

import shutil

import numpy as np
import pytest

from tests.projects import REPOSITORY, clean, migrate, write
from tests.rules.rllib.children import CURRENT
from tfmigrate_rl.engine import planner
from tfmigrate_rl.engine.rllib_review import review
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.verify.running.staging import StagedTree

pytestmark = pytest.mark.rllib

SOUND = """
import numpy as np
import tensorflow as tf
from gymnasium.spaces import Box, Discrete
from ray.rllib.models.tf.tf_modelv2 import TFModelV2

observation_space = Box(-1, 1, (4,))
action_space = Discrete(3)


class Model(TFModelV2):
    def __init__(self, obs_space, action_space, num_outputs, model_config, name):
        super().__init__(obs_space, action_space, num_outputs, model_config, name)
        self.trunk = tf.keras.Sequential([tf.keras.Input((4,)), tf.keras.layers.Dense(5)])
        self.actor = tf.keras.Sequential([tf.keras.Input((5,)), tf.keras.layers.Dense(num_outputs)])
        self.critic = tf.keras.Sequential([tf.keras.Input((5,)), tf.keras.layers.Dense(1)])
        # more

    def forward(self, input_dict, state, seq_lens):
        features = self.trunk(input_dict["obs"])
        self._value = self.critic(features)
        return self.actor(features), state

    def value_function(self):
        return tf.reshape(self._value, [-1])
"""
FEATURES = 'self.trunk(input_dict["obs"])'
SHARED_TRUNK = """
import functools

@functools.cache
def trunk():
    return tf.keras.Sequential([tf.keras.Input((4,)), tf.keras.layers.Dense(5)])

class Model("""


@pytest.fixture
def reviewed(tmp_path, verifier):
    def run(files=None, additions=()):
        folder, target = write(tmp_path, files or {}), Target(additions=frozenset(additions))
        make_plan = planner.Planner([folder]).plan
        return review(verifier.contracts, target, make_plan(target), {}, make_plan)[0]

    return run


def refusals(plan):
    return {finding.refusal.name for finding in plan.findings if finding.refusal}


def edited(*pairs):
    text = SOUND
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def test_a_sound_model_has_no_finding(reviewed):
    assert reviewed(SOUND).findings == []


@pytest.mark.parametrize(
    ("refusal", "edits"),
    [
        ("output-width", ["Dense(num_outputs)", "Dense(4)"]),
        ("missing-value", ["def value_function", "def unused"]),
        ("static-batch", [FEATURES, f"tf.reshape({FEATURES}, [32, 5])"]),
        ("cut-gradient", [FEATURES, f"tf.constant({FEATURES}.numpy())"]),
        ("not-frozen", ["# more", "self.trunk.trainable = False"]),
        (
            "overwritten",
            [
                "# more",
                "self.actor.set_weights([np.ones((5, 3)), np.ones(3)])\n"
                "        [weight.assign(0 * weight) for weight in self.actor.weights]",
            ],
        ),
        ("lost-sharing", ["\nclass Model(", SHARED_TRUNK, FEATURES, 'trunk()(input_dict["obs"])']),
        (
            "keras-3",
            ["# more", "import keras\n        self.extra = keras.layers.Dense(1)"],
        ),
    ],
)
def test_each_fault_is_a_finding_with_a_remedy(reviewed, refusal, edits):
    found = [each for each in reviewed(edited(*edits)).findings if each.refusal]
    assert refusal in {finding.refusal.name for finding in found}
    assert all(finding.refusal.remedy and finding.path.name == "model.py" for finding in found)


@pytest.mark.parametrize(
    ("edits", "wanted"),
    [
        (["tf.reshape(self._value, [-1])", "self._value"], "tf.reshape(self._value, [-1])"),
        (
            [FEATURES, f'tf.reshape({FEATURES}, [input_dict["obs"].shape[0], 5])'],
            'tf.shape(input_dict["obs"])[0]',
        ),
    ],
)
def test_a_certain_fix_is_made(reviewed, edits, wanted):
    plan = reviewed(edited(*edits))
    (text,) = plan.files(plan.changes).values()
    assert (wanted in text.decode(), refusals(plan)) == (True, set())


def test_the_lost_action_is_explained_and_comes_back_on_request(tmp_path, reviewed, scripts):
    shutil.copytree(REPOSITORY / "corpus/pretrained-half-action/src", tmp_path, dirs_exist_ok=True)
    plan = reviewed()
    assert refusals(plan) == {"missing-log-std", "missing-value"}
    messages = " ".join(finding.message for finding in plan.findings)
    assert "a Box of 2 needs 4 outputs" in messages
    assert "output [0.5, 0.6] becomes action [0.5, 0.5]" in messages

    plan = reviewed(additions=["log-std", "value-head"])
    assert refusals(plan) == set()
    code = """
        import numpy as np
        from ray.rllib.algorithms.ppo import PPOConfig, PPOTF2Policy
        from ray.rllib.models import ModelCatalog
        from ray.rllib.utils.spaces.space_utils import unsquash_action
        import model, track
        model.tf1.enable_eager_execution()
        config = PPOConfig().framework("tf2").training(model={"custom_model": model.Pilot})
        config.api_stack(
            enable_rl_module_and_learner=False, enable_env_runner_and_connector_v2=False
        )
        space = ModelCatalog.get_preprocessor_for_space(track.OBSERVATION_SPACE).observation_space
        policy = PPOTF2Policy(space, track.ACTION_SPACE, config.to_dict())
        last = policy.model.pilot.layers[-1]
        last.activation = None
        last.set_weights([0 * last.kernel.numpy(), np.array([0.5, 0.6])])
        action = policy.compute_single_action(np.zeros(7, "float32"), explore=False)[0]
        result = unsquash_action(action, track.ACTION_SPACE).tolist()
    """
    with StagedTree(tmp_path, plan.files(plan.changes)) as tree:
        np.testing.assert_allclose(scripts.result(code, tree=tree, **CURRENT), [0.5, 0.6], 1e-6)


def test_batch_norm_learns_only_once_the_training_flag_is_given_back(tmp_path, scripts):
    source = edited(
        "# more",
        "self.norm = tf.keras.layers.BatchNormalization()\n        self.norm.build((None, 5))",
        FEATURES,
        f'self.norm({FEATURES}, training=input_dict["is_training"])',
    )
    code = clean(
        """
        from policies import *
        import model
        tf1.enable_eager_execution()
        policy = eager_policy(model.Model)
        policy.model.norm.moving_mean.assign(np.ones(5))
        act(policy)
        result = [bool(np.any(policy.model.norm.moving_mean.numpy() != 1))]
        train(policy)
        result += [bool(np.any(policy.model.norm.moving_mean.numpy() != 1))]
        """
    )
    write(tmp_path, {"policies.py": (REPOSITORY / "tests/rules/rllib/policies.py").read_text()})
    plan = migrate(tmp_path, source, paths=["model.py"]).plan
    for files, moved in (({}, False), (plan.files(plan.changes), True)):
        with StagedTree(tmp_path, files) as tree:
            assert scripts.result(code, tree=tree, **CURRENT) == [False, moved]
