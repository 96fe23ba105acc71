"""Old imports and settings, and what depends on the target's Ray."""

import pytest

from tests.projects import REPOSITORY, clean, migrate
from tests.rules.rllib.children import CURRENT
from tfmigrate_rl.engine import planner
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.rules.rllib.moves import MOVES

BASE = "import tensorflow as tf\nfrom ray.rllib.models.tf.tf_modelv2 import TFModelV2\n\n"
PLAIN = (REPOSITORY / "corpus/registered-actor-critic/src/model.py").read_text()


def model(*lines, name="Model", base="TFModelV2"):
    body = "".join(f"        {line}\n" for line in ("super().__init__(*args)", *lines))
    return f"class {name}({base}):\n    def __init__(self, *args):\n{body}"


NET = "self.net = tf.keras.Sequential([tf.keras.Input((4,)), tf.keras.layers.Dense(2)])"
REGISTERED = NET, "self.register_variables(self.net.variables)"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "from ray.rllib.utils import try_import_tf\ntf = try_import_tf()\nx = tf.ones(1)",
            "tf1, tf, tfv = try_import_tf()",
        ),
        (
            "from ray.rllib.models.tf.fcnet_v2 import FullyConnectedNetwork",
            "models.tf.fcnet import",
        ),
        (
            "from ray.rllib.models.tf.recurrent_tf_modelv2 import RecurrentTFModelV2\n"
            "class M(RecurrentTFModelV2):\n    pass",
            "class M(RecurrentNetwork)",
        ),
        (
            "from ray.rllib.models.lstm import add_time_dimension\nf = add_time_dimension",
            "policy.rnn_sequencing import add_time_dimension",
        ),
        (
            "from ray.rllib.agents.ppo import PPOTrainer\nT = PPOTrainer",
            "algorithms.ppo import PPO",
        ),
        ("from ray.rllib.agents.ppo.ppo_policy import PPOTFPolicy as P\nP", "PPOTF2Policy as P"),
        ("import ray.rllib.agents.a3c as a3c\nx = 1", "import tensorflow\nx = 1"),
        ("from ray.rllib.examples.env.random_env import RandomEnv", "envs.classes.random_env"),
        ("import ray.rllib\nfrom gym.spaces import Box", "from gymnasium.spaces import Box"),
        (
            "from ray.rllib.policy.rnn_sequencing import add_time_dimension\n"
            "y = add_time_dimension(x, seq_lens)",
            "seq_lens=seq_lens",
        ),
        (
            "import ray.rllib\nc = {'model': {'custom_model': 'm', 'custom_options': {}}}",
            "'custom_model_config'",
        ),
        ("import ray.rllib\nc = {'env': 'e', 'eager': True}", "'framework': 'tf2'"),
        (
            "import ray.rllib\nc = {'env': 'e', 'framework': 'tfe'}",
            "'enable_rl_module_and_learner': False",
        ),
    ],
)
def test_an_old_name_or_setting_becomes_todays(tmp_path, old, new):
    result = migrate(tmp_path, f"import tensorflow\n{old}\n")
    assert new in result.text and result.refusals == set()


@pytest.mark.rllib
def test_every_new_name_exists_on_the_current_ray(scripts):
    names = sorted({move.dotted for move in MOVES.values() if move.new})
    names = [name for name in names if "torch" not in name]
    code = "import pydoc\nresult = [name for name in given if pydoc.locate(name) is None]"
    assert scripts.result(code, given=names, **CURRENT) == []


@pytest.mark.parametrize(("ray", "refusals"), [((1, 1), {"old-ray"}), ((1, 2), set())])
def test_removal_needs_a_ray_that_tracks_variables(tmp_path, ray, refusals):
    result = migrate(tmp_path, PLAIN, ray=ray)
    assert (result.refusals, bool(result.files)) == (refusals, not refusals)


def test_a_bare_layer_is_not_left_to_a_ray_that_would_miss_it(tmp_path):
    bare = "self.head = tf.keras.layers.Dense(2)", "self.head.build((None, 4))"
    source = BASE + model(*bare, "self.register_variables(self.head.variables)")
    assert migrate(tmp_path, source, ray=(1, 13)).text == BASE + model(*bare)
    older = migrate(tmp_path, source, ray=(1, 12))
    assert older.files.get("model.py") != BASE + model(*bare)


def test_with_no_ray_installed_a_current_one_is_assumed_and_said(tmp_path):
    assert any("Ray" in note.message for note in migrate(tmp_path, PLAIN).plan.notes)
    assert migrate(tmp_path, PLAIN, ray=(2, 61)).plan.notes == []


def test_a_hierarchy_changes_whole_or_not_at_all(tmp_path):
    files = {
        "base.py": BASE + model(*REGISTERED, name="Base"),
        "model.py": "import tensorflow as tf\nfrom base import Base\n\n"
        + model(*(line.replace("net", "head") for line in REGISTERED), base="Base"),
    }
    whole = migrate(tmp_path, files)
    assert [len(change.contents) for change in whole.plan.changes] == [2]
    assert "register_variables" not in "".join(whole.files.values())
    half = migrate(tmp_path, paths=["model.py"])
    assert (half.files, half.refusals) == ({}, {"outside-paths"})


def test_what_the_call_leaves_empty_goes_too(tmp_path):
    loop = "for part in [self.net]:", "    self.register_variables(part.variables)"
    assert migrate(tmp_path, BASE + model(NET, *loop)).text == BASE + model(NET)


@pytest.mark.parametrize(
    ("made", "is_lazy"),
    [
        ("return tf.keras.layers.Dense(2)", True),
        ("layer = tf.keras.layers.Dense(2)\n    return lambda x: layer(x)", True),
        ("return lambda x: tf.keras.layers.Dense(2)(x)", False),
    ],
)
def test_a_factory_is_made_lazy_only_if_it_builds_at_import(tmp_path, made, is_lazy):
    source = f"{BASE}def make():\n    {made}\n\nHEAD = make()\n\n" + model("self.head = HEAD")
    assert ("@functools.cache" in migrate(tmp_path, source).files.get("model.py", "")) is is_lazy


def test_lstm_gates_follow_the_originals_environment(tmp_path):
    source = """
        from ray.rllib.utils.framework import try_import_tf

        tf1, tf, tfv = try_import_tf()

        def memory(x):
            return tf.keras.layers.LSTM(4)(x), tf1.log(x)
    """
    unknown = migrate(tmp_path, clean(source))
    assert "hard_sigmoid" not in unknown.text
    assert any("--baseline-python" in note.message for note in unknown.plan.notes)
    plan = planner.plan([tmp_path], Target(ran_on_tf1=True))
    assert b"LSTM(4, recurrent_activation=steep_hard_sigmoid)" in b"".join(
        plan.files(plan.changes).values()
    )
