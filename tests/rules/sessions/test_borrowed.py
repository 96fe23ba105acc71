import shutil

import pytest

from tests.projects import REPOSITORY, clean, migrate, run_python
from tfmigrate_rl.rules.sessions import borrowed

HEAD = "import tensorflow as tf\nfrom ray.rllib.agents import ppo\n\n"
TRAINER = HEAD + 'trainer = ppo.PPOTrainer(config={"framework": "tf2"})\n'
TRAINER += "policy = trainer.get_policy()\nweights = policy.model.variables()\nv = weights[0]\n"


def rewritten(folder, files, **options):
    return migrate(folder, files, rules=[borrowed.RULE], **options)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("policy._sess.run(v.assign(x))", "v.assign(x)"),
        ("policy.get_session().run(tf.assign_add(v, x, name='a'))", "v.assign_add(x)"),
        ("new = policy._sess.run(tf.assign(ref=v, value=x))", "new = v.assign(x).numpy()"),
        ("v.load(x, policy._sess)", "v.assign(x)"),
        ("old = v.eval(session=policy._sess)", "old = v.numpy()"),
        ("old = policy._sess.run(weights)", "old = [variable.numpy() for variable in weights]"),
        ("tf.keras.backend.set_value(v, x)", "v.assign(x)"),
        (
            "tf.keras.backend.batch_set_value(zip(weights, x))",
            "for variable, value in zip(weights, x):\n    variable.assign(value)",
        ),
        (
            "policy._sess.run([w.assign(w / 2) for w in weights if w.trainable])",
            "for w in weights:\n    if w.trainable:\n        w.assign(w / 2)",
        ),
        (
            "policy._sess.run(tf.group(v.assign(x), tf.assign(weights[1], y)))",
            "v.assign(x)\nweights[1].assign(y)",
        ),
        ("op = v.assign(x)\npolicy._sess.run(op)", "v.assign(x)"),
        (
            "v.assign(tf.initializers.glorot_uniform()(v.shape))\n"
            "print(v.eval(session=policy._sess))",
            "v.assign(tf.initializers.glorot_uniform()(v.shape))\nprint(v.numpy())",
        ),
        (
            "ops = []\nfor w in weights:\n    ops.append(w.assign(x))\npolicy._sess.run(ops)",
            "for w in weights:\n    w.assign(x)",
        ),
        (
            "with policy._sess as s, s.graph.as_default():\n    # why\n    print(v.eval())",
            "# why\nprint(v.numpy())",
        ),
        (
            "s = policy._sess\ng = s.graph\nwith g.as_default(), open('f') as f:\n    v.load(f, s)",
            "with open('f') as f:\n    v.assign(f)",
        ),
    ],
)
def test_each_spelling_becomes_eager(tmp_path, before, after):
    text = rewritten(tmp_path, TRAINER + before + "\n").text
    assert text.partition("v = weights[0]\n")[2] == after + "\n"


@pytest.mark.parametrize(
    ("setup", "wanted"),
    [
        ("t = ppo.PPOTrainer(env='e')", "ppo.PPOTrainer(env='e', config={'framework': 'tf2'})"),
        ("t = ppo.PPOTrainer({'lr': 1})", "{'lr': 1, 'framework': 'tf2'}"),
        ("c = {'framework': 'tf'}\nt = ppo.PPOTrainer(c)", "c = {'framework': 'tf2'}"),
        ("t = ppo.PPOTrainer(load())", '{**load(), "framework": "tf2"}'),
        (
            "def make():\n    return {}\nt = ppo.PPOTrainer(make())",
            'return {"framework": "tf2"}',
        ),
        ("t = ppo.PPOTrainer(config=dict(env='e'))", "dict(env='e', framework='tf2')"),
        (
            "c = ppo.DEFAULT_CONFIG.copy()\nc['lr'] = 1\nt = ppo.PPOTrainer(c)",
            "copy()\nc['framework'] = 'tf2'\n",
        ),
    ],
)
def test_a_visible_config_is_made_eager(tmp_path, setup, wanted):
    use = "\np = t.get_policy()\np.model.variables()[0].load(0, p._sess)\n"
    assert wanted in rewritten(tmp_path, HEAD + setup + use).text


@pytest.mark.parametrize(
    ("code", "refusal"),
    [
        ("policy._sess.run(policy._loss, {policy._obs: x})", "session-has-other-work"),
        ("policy._sess.run(policy._loss)", "session-has-other-work"),
        ("export(policy._sess)", "session-has-other-work"),
        ("policy._sess.run(tf.assign(v, x, validate_shape=False))", "session-has-other-work"),
        ("v.assign(x)\nprint(policy._sess.run(v))", "stored-op"),
        ("op = v.assign_add(1)\nfor _ in range(3):\n    policy._sess.run(op)", "stored-op"),
        ("op = v.assign(x)\nold = policy._sess.run(v)\npolicy._sess.run(op)", "stored-op"),
        ("policy._sess.run(v.initializer)", "initializer-unknown"),
        ("x = tf.placeholder(tf.float32)\nv.load(1, policy._sess)", "graph-mode"),
        ("ppo.PPOTrainer(**given)\nv.load(1, policy._sess)", "framework-unknown"),
        ("with policy._sess.graph.as_default():\n    v.assign(tf.zeros(2))", "stored-op"),
        ("ppo.PPOTrainer({'framework': mode})\nv.load(1, policy._sess)", "framework-unknown"),
    ],
)
def test_what_cannot_be_eager_is_left_whole(tmp_path, code, refusal):
    result = rewritten(tmp_path, TRAINER + code + "\n")
    assert (result.files, result.refusals - {"no-rewrite"}) == ({}, {refusal})


def test_a_trainer_outside_the_paths_is_not_changed(tmp_path):
    files = {
        "model.py": "def zero(policy):\n    policy.model.variables()[0].load(0, policy._sess)\n",
        "train.py": HEAD + "import model\nmodel.zero(ppo.PPOTrainer().get_policy())\n",
        "pyproject.toml": "",
    }
    files["model.py"] = "import tensorflow as tf\n" + files["model.py"]
    result = rewritten(tmp_path, files, paths=["model.py"])
    assert (result.files, result.refusals) == ({}, {"outside-paths"})


@pytest.mark.parametrize(
    "code",
    [
        "frame.assign(total=1)\nclient._sess.run(job)",
        "class Policy:\n    def __init__(self):\n        self._sess = connect()\n"
        "def ask(policy):\n    return policy._sess.run(query)",
        "from config import set_value\nset_value('a', 1)",
    ],
)
def test_other_libraries_are_not_touched(tmp_path, code):
    result = rewritten(tmp_path, "import tensorflow as tf\n" + code + "\n")
    assert (result.files, result.plan.findings) == ({}, [])


@pytest.mark.rllib
def test_only_the_chosen_layers_of_a_real_policy_change(tmp_path):
    shutil.copytree(REPOSITORY / "corpus/reinitialise-policy/src", tmp_path, dirs_exist_ok=True)
    extra = """
        import tensorflow as tf

        def restart(policy):
            with policy.get_session().as_default():
                policy.model.base_model.get_layer("fc_2").kernel.initializer.run()
    """
    result = rewritten(tmp_path, {"extra.py": clean(extra)}, in_place=True)
    assert any('framework="tf2"' in note.message for note in result.plan.notes)
    printed = run_python(
        tmp_path,
        """
        import tensorflow as tf
        import gymnasium as gym
        import numpy as np
        from ray.rllib.algorithms.ppo import PPOConfig, PPOTF2Policy
        import extra, transfer

        config = PPOConfig().framework("tf2").api_stack(
            enable_rl_module_and_learner=False, enable_env_runner_and_connector_v2=False
        ).training(model={"fcnet_hiddens": [4, 4], "vf_share_layers": True})
        policy = PPOTF2Policy(gym.spaces.Box(-1, 1, (3,)), gym.spaces.Discrete(2), config.to_dict())
        variables = policy.model.variables()
        for change in (transfer.reinitialise, transfer.damp_first_layer, extra.restart):
            for variable in variables:
                variable.assign(tf.ones_like(variable))
            change(policy)
            print(sorted("/".join(v.name.split("/")[-2:]) for v in variables if np.any(v != 1)))
        """,
        env={"TF_USE_LEGACY_KERAS": "1"},
    )
    assert printed.splitlines()[-3:] == [
        "['fc_out/bias:0', 'fc_out/kernel:0', 'value_out/bias:0', 'value_out/kernel:0']",
        "['fc_1/kernel:0']",
        "['fc_2/kernel:0']",
    ]
