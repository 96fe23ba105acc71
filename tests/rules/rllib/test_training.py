"""Migrated models in real eager PPO policies, against the same models on real Ray 1.0."""

import contextlib
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.projects import REPOSITORY, migrate
from tests.rules.rllib.children import CURRENT, OLD
from tfmigrate_rl.verify.running.staging import StagedTree

pytestmark = pytest.mark.rllib

HERE = Path(__file__).parent
# RLlib's own order: TensorFlow, then the user's models, and only then eager mode.
START = """
from policies import *
import styles, model
tf1.enable_eager_execution()
"""


def dense(*sizes):
    pairs = zip(sizes, sizes[1:], strict=False)  # noqa: RUF007
    return [shape for pair in pairs for shape in (list(pair), [pair[1]])]


FCNET = [[4, 7], [7], [4, 7], [7], [7, 2], [2], [7, 1], [1]]
# The shapes of what each style registers, in order.
REGISTERED = {
    "styles.Reordered": [*dense(4, 6, 2), *dense(4, 6, 1), [2]],
    "styles.Towers": [*dense(4, 5, 2), *dense(4, 7, 1)],
    "styles.Aliased": dense(4, 5, 3),
    "styles.SameNames": dense(4, 6, 3),
    "styles.UnnamedVariables": [[], *dense(4, 3), []],
    "styles.Held": dense(4, 8, 3),
    "styles.Looped": [[6], *dense(4, 6), [3], *dense(6, 3)],
    "styles.Lazy": [*dense(4, 5, 6, 2), *dense(6, 1)],
    "styles.Frozen": FCNET,
    "styles.Extended": [*FCNET, *dense(4, 2)],
    "styles.Child": [*dense(4, 5, 2), *dense(4, 7, 1), *dense(4, 2)],
    "styles.AtImport": [*dense(4, 9), *dense(9, 1), *dense(9, 2)],
    "styles.LazyRecurrent": [[4, 5], [5, 5], [5], *dense(5, 3)],
    "model.ActorCritic": [*dense(4, 32, 16, 2), *dense(16, 1)],
}
USUALLY_CARRIED = ["styles.Reordered", "styles.Looped", "styles.Child", "styles.LazyRecurrent"]


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    """The project before and after its migration."""
    folder = tmp_path_factory.mktemp("styles")
    shutil.copy(HERE / "styles.py", folder)
    shutil.copy(REPOSITORY / "corpus/registered-actor-critic/src/model.py", folder)
    driver = {Path("policies.py"): (HERE / "policies.py").read_bytes()}
    with contextlib.ExitStack() as stack:
        before = stack.enter_context(StagedTree(folder, driver))
        assert migrate(folder, in_place=True).refusals == set()
        yield before, stack.enter_context(StagedTree(folder, driver))


@pytest.fixture(scope="module")
def trained(scripts, trees):
    code = f"""{START}
policies = {{name: eager_policy(eval(name)) for name in given}}
result = {{
    name: [[list(weight.shape) for weight in policy.get_weights()], train(policy)]
    for name, policy in policies.items()
}}
"""
    return scripts.result(code, tree=trees[1], given=list(REGISTERED), **CURRENT)


@pytest.mark.parametrize("name", REGISTERED)
def test_what_was_registered_is_listed_in_order_and_trains(trained, name):
    shapes, changed = trained[name]
    assert shapes == REGISTERED[name]
    assert all(changed)


@pytest.fixture(scope="module")
def carried_over(scripts, trees, tf1_python, pytestconfig):
    """Each style's outputs on Ray 1.0, and on the current Ray with the same weights."""
    old = """
from policies import *
import styles, model
result = {}
for name in given:
    policy = old_policy(eval(name))
    extras = policy.compute_actions(OBSERVATIONS, state_batches=states(policy))[2]
    result[name] = [weight.tolist() for weight in policy.get_weights().values()], outputs(extras)
"""
    names = list(REGISTERED) if pytestconfig.getoption("--exhaustive") else USUALLY_CARRIED
    before = scripts.result(old, tree=trees[0], given=names, python=tf1_python, **OLD)
    new = f"""{START}
result = {{}}
for name, (weights, expected) in given.items():
    policy = eager_policy(eval(name))
    policy.set_weights(weights)
    result[name] = expected, outputs(act(policy)[2])
"""
    return scripts.result(new, tree=trees[1], given=before, **CURRENT)


@pytest.mark.tf1
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(x, marks=[pytest.mark.exhaustive] * (x not in USUALLY_CARRIED))
        for x in REGISTERED
    ],
)
def test_weights_from_ray_1_give_the_same_outputs(carried_over, name):
    np.testing.assert_allclose(*carried_over[name], rtol=1e-4, atol=1e-5)


def test_the_unmigrated_model_is_rejected(scripts, trees):
    code = "from policies import *\nimport model\ntf1.enable_eager_execution()\n"
    done = scripts.run(code + "eager_policy(model.ActorCritic)", tree=trees[0], **CURRENT)
    assert "register_variables" in done.fault.message


def test_an_unregistered_layer_stays_frozen(scripts, trees):
    code = f"""{START}
policy = eager_policy(styles.Frozen)
train(policy)
result = np.array_equal(policy.model.lens.kernel, np.eye(4))
"""
    assert scripts.result(code, tree=trees[1], **CURRENT)


def test_a_layer_from_import_time_is_still_shared(scripts, trees):
    code = f"""{START}
first, second = (eager_policy(styles.AtImport).model.variables() for _ in range(2))
result = [one is other for one, other in zip(first, second)]
"""
    assert scripts.result(code, tree=trees[1], **CURRENT) == [True] * 4 + [False] * 2


@pytest.mark.parametrize("name", ["styles.Aliased", "styles.Frozen"])
def test_rllibs_lstm_wrapper_adds_its_own_variables(scripts, trees, name):
    code = f"""{START}
from gymnasium import spaces
from ray.rllib.models import ModelCatalog
class Features({name}):
    def __init__(self, observations, actions, _, *rest):
        super().__init__(observations, actions, 2, *rest)
config = model_config(Features, use_lstm=True, lstm_cell_size=3)
built = ModelCatalog.get_model_v2(spaces.Box(-1, 1, (4,)), spaces.Discrete(2), 2, config, "tf2")
result = [variable.shape.as_list() for variable in built.variables()]
"""
    lstm = [[2, 12], [3, 12], [12], *dense(3, 2), *dense(3, 1)]
    assert scripts.result(code, tree=trees[1], **CURRENT) == REGISTERED[name] + lstm


@pytest.mark.parametrize("flattened", [True, False])
def test_layers_are_built_for_a_dict_of_observations(scripts, tmp_path, flattened):
    source = """
        import tensorflow as tf
        from ray.rllib.models.tf.tf_modelv2 import TFModelV2

        class Model(TFModelV2):
            def __init__(self, *args):
                super().__init__(*args)
                self.eye = tf.keras.layers.Conv2D(2, 3)
                self.norm = tf.keras.layers.BatchNormalization()
                self.critic = tf.keras.layers.Dense(1)

            def forward(self, input_dict, state, seq_lens):
                image, (speed,) = input_dict["obs"]["image"], input_dict["obs"]["rest"]
                self.x = tf.reshape(self.eye(tf.cast(image, tf.float32)), [-1, 2])
                return self.x + self.norm(speed, training=input_dict["is_training"]), state

            def value_function(self):
                return self.critic(self.x)[:, 0]
    """
    migrate(tmp_path, source, in_place=True)
    code = """
        import tensorflow as tf
        tf.compat.v1.enable_eager_execution()
        from gymnasium.spaces import Box, Dict, Discrete, Tuple
        from ray.rllib.models import MODEL_DEFAULTS, ModelCatalog
        from model import Model
        space = Dict(image=Box(0, 255, (3, 3, 1), "uint8"), rest=Tuple([Box(-1, 1, (2,))]))
        if given:
            space = ModelCatalog.get_preprocessor_for_space(space).observation_space
        built = Model(space, Discrete(2), 2, MODEL_DEFAULTS, "model")
        result = [variable.shape.as_list() for variable in built.variables()]
    """
    with StagedTree(tmp_path) as tree:
        shapes = scripts.result(code, tree=tree, given=flattened, **CURRENT)
    assert shapes == [[3, 3, 1, 2], *[[2]] * 5, *dense(2, 1)]
