"""Configs mean on the current Ray what they meant, however they are built."""

import shutil
from pathlib import Path

import pytest

from tests.projects import clean, migrate
from tests.rules.rllib.children import CURRENT
from tfmigrate_rl.rules.rllib import imports, settings
from tfmigrate_rl.rules.rllib.configs import algorithm, ray_table
from tfmigrate_rl.rules.rllib.configs.decisions import Setting, key
from tfmigrate_rl.rules.rllib.configs.era import Era

PROJECTS = Path(__file__).with_name("projects")
HEAD = "from ray import tune\nfrom ray.rllib.agents import dqn, ppo\n\n"
VALIDATE = """
    import importlib, sys, types
    from ray.rllib.algorithms import dqn, ppo, sac

    def load(project):
        sys.path.insert(0, f"{given}/{project}")
        sys.modules.pop("main", None)
        return importlib.import_module("main")

    def valid(builder, config={}):
        config = builder.update_from_dict(config)
        config.validate()
        return config

    def shown(config):
        plain = (int, float, str, list, type(None))
        def show(value):
            if isinstance(value, dict):
                return {key: show(each) for key, each in value.items()}
            return value if isinstance(value, plain) else getattr(value, "__name__", "")
        return show(config.to_dict())

    keys, builder, scattered = map(load, ("keys", "builder", "scattered"))
    import settings
    configs = {
        "PPO": valid(ppo.PPOConfig(), keys.PPO),
        "DQN": valid(dqn.DQNConfig(), keys.DQN),
        "SAC": valid(sac.SACConfig(), keys.SAC),
        "COPY": valid(ppo.PPOConfig(), keys.COPY),
        "builder": valid(builder.make_config()),
        "ppo_config": valid(ppo.PPOConfig(), scattered.ppo_config(3)),
        "sac_config": valid(sac.SACConfig(), scattered.sac_config()),
        "for_dqn": valid(dqn.DQNConfig(), settings.for_dqn(500, True)),
    }
    result = {name: shown(config) for name, config in configs.items()}

    # Each hook is called as RLlib's sampler and `Algorithm.log_result` call it.
    episode = types.SimpleNamespace(custom_metrics={}, length=4)
    configs["sac_config"].callbacks_class().on_episode_end(
        worker=None, base_env=None, policies={}, episode=episode, env_index=0
    )
    from ray.rllib.evaluation.metrics import RolloutMetrics, summarize_episodes
    ended = RolloutMetrics(4, 9.0, {}, {}, {}, {}, {}, False, {})
    trained = {"env_runners": summarize_episodes([ended])}
    configs["ppo_config"].callbacks_class().on_train_result(
        algorithm=types.SimpleNamespace(iteration=2), metrics_logger=None, result=trained
    )
    mapped = [configs[x].policy_mapping_fn(0, episode, worker=None) for x in ("PPO", "ppo_config")]
    result["hooks"] = [episode.custom_metrics, trained["best"], mapped]
"""


def rewritten(folder, files, **options):
    return migrate(folder, files, rules=[imports.RULE, settings.RULE], **options)


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    root = Path(shutil.copytree(PROJECTS, tmp_path_factory.mktemp("configs"), dirs_exist_ok=True))
    names = ("keys", "builder", "scattered")
    return root, {name: migrate(root / name, in_place=True) for name in names}


@pytest.fixture(scope="module")
def validated(scripts, migrated):
    return scripts.result(VALIDATE, given=str(migrated[0]), **CURRENT)


@pytest.mark.rllib
@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("PPO", {"num_epochs": 5, "evaluation_duration": 50, "min_time_s_per_iteration": 30}),
        ("PPO", {"model/lstm_use_prev_action": True, "model/lstm_use_prev_reward": True}),
        ("PPO", {"env_config/max_episode_steps": 200, "rollout_fragment_length": 200}),
        ("DQN", {"replay_buffer_config/type": "MultiAgentReplayBuffer"}),
        ("DQN", {"replay_buffer_config/capacity": 50000, "rollout_fragment_length": 4}),
        ("DQN", {"num_steps_sampled_before_learning_starts": 7}),
        ("SAC", {"q_model_config": {"fcnet_hiddens": [32, 32], "fcnet_activation": "relu"}}),
        ("SAC", {"policy_model_config/fcnet_hiddens": [32, 32], "normalize_actions": True}),
        ("SAC", {"lr": 0.0001}),
        ("COPY", {"minibatch_size": 32, "normalize_actions": False, "clip_actions": True}),
        ("builder", {"model/custom_model": "racer", "num_env_runners": 0, "minibatch_size": 32}),
        ("builder", {"normalize_actions": True, "num_epochs": 2}),
        ("ppo_config", {"num_epochs": 3, "train_batch_size": 400, "rollout_fragment_length": 200}),
        ("ppo_config", {"model/vf_share_layers": True, "model/fcnet_hiddens": [8]}),
        ("ppo_config", {"evaluation_config/explore": False, "min_time_s_per_iteration": None}),
        ("sac_config", {"replay_buffer_config/capacity": 300, "env_config/max_episode_steps": 50}),
        ("sac_config", {"optimization/critic_learning_rate": 0.0003}),
        ("for_dqn", {"replay_buffer_config/type": "MultiAgentPrioritizedReplayBuffer"}),
        ("for_dqn", {"replay_buffer_config/capacity": 500, "min_time_s_per_iteration": 1}),
    ],
)
def test_a_config_is_valid_and_has_its_old_meaning(validated, name, wanted):
    for path, value in {
        "framework": "tf2",
        "enable_rl_module_and_learner": False,
        **wanted,
    }.items():
        found = validated[name]
        for part in key(path):
            found = found[part]
        assert found == value, path


@pytest.mark.rllib
def test_hooks_take_what_rllib_now_gives_them(validated):
    assert validated["hooks"] == [{"steps": 4}, [2, 9.0], ["default_policy", "left"]]


def test_what_has_no_counterpart_is_a_finding(migrated):
    left = [f.message for x in migrated[1].values() for f in x.plan.findings if f.refusal]
    assert [message.split()[0] for message in left] == ["`no_done_at_end`"]


@pytest.mark.parametrize(
    "wanted",
    [
        'result["env_runners"]["episode_reward_mean"], result["timesteps_total"]',
        'self.trainer.save("out").checkpoint.path',
        '"stop": {"env_runners/episode_reward_mean": 150, "training_iteration": 2}',
        '"storage_path": os.path.abspath("results")',
        '"checkpoint_config": {"checkpoint_frequency": 5}',
        'last_result["env_runners"]["episode_len_mean"]',
        "def report(config):\n    tune.report(SAC(config=config).train())",
        "ray.init(include_dashboard=False)",
        'print("epochs:", config["num_epochs"])',
    ],
)
def test_the_script_around_the_config_follows(migrated, wanted):
    assert wanted in migrated[1]["scattered"].files["main.py"]


@pytest.mark.parametrize("name", ray_table.old().defaults)
def test_no_key_of_ray_1_is_silently_ignored(name):
    new = ray_table.new().defaults[name]
    for path in ray_table.old().defaults[name]:
        setting = Setting(key(path), "another value")
        decided = algorithm.decide(algorithm.Config([setting], [name], Era((1, 0), False), "tf2"))
        edit = decided.edits.get(setting)
        is_reported = any(each[0] is setting for each in decided.findings)
        if edit:
            assert all(each[0] in new for each in edit.keys), path
        else:
            assert is_reported or path in new or path == "simple_optimizer", path


@pytest.mark.parametrize(
    ("code", "wanted"),
    [
        ("ppo.PPOTrainer(env='e')", "'normalize_actions': False"),
        (
            "ppo.PPOTrainer(load())",
            "'normalize_actions': False,\n    **load()",
        ),
        (
            "import tensorflow\ntune.run('PPO', config={'use_pytorch': x})",
            "'torch' if x else 'tf2'",
        ),
        ("tune.run('PPO', config={'simple_optimizer': x, 'lr': 1})", "config={\n    'lr': 1,"),
        ("ppo.PPOTrainer().train()['sampler_results']['x']", ".train()['env_runners']['x']"),
        (
            "c = {}\nppo.PPOTrainer(c)\ndqn.DQNTrainer(c)",
            "ppo.PPO({**c, 'rollout_fragment_length': 200})",
        ),
        (
            "import tensorflow\ndef make():\n    return {'num_sgd_iter': 1}\nother = make()\n"
            "other['framework'] = 'torch'\nppo.PPOTrainer(make())",
            "'num_epochs': 1",
        ),
        (
            "r = ppo.PPOTrainer().train()\nprint(f'{r[\"episode_len_mean\"]}')",
            'r["env_runners"]["episode_len_mean"]',
        ),
        (
            "r = ppo.PPOTrainer().train()\nfor k in ['episode_len_mean']:\n    print(r[k])",
            "r['env_runners'][k]",
        ),
        (
            "s = {'episode_len_mean': 1}\ntune.run('PPO', stop=s)\nprint(s['episode_len_mean'])",
            "print(s['env_runners/episode_len_mean'])",
        ),
        (
            "def fill(c):\n    c['model']['custom_model'] = 'm'\n    c['buffer_size'] = 3",
            "c.setdefault('replay_buffer_config', {})['capacity'] = 3",
        ),
        (
            "c = ppo.DEFAULT_CONFIG.copy()\nc['model']['dim'] = 1\nc[k] = v\nppo.PPOTrainer(c)",
            "c['framework'] = 'tf2'",
        ),
        ("ppo.PPOTrainer({'lr': 1, **load()})", "v2': False,\n    'clip_actions'"),
        (
            "ppo.PPOTrainer(dict(num_workers=n, train_batch_size=400, sample_batch_size=300))",
            "rollout_fragment_length='auto'",
        ),
        (
            "ppo.PPOTrainer({'model': {'vf_share_layers': False}, 'vf_share_layers': True})",
            "'model': {'vf_share_layers': True},",
        ),
        ("ppo.PPOTrainer({'multiagent': {'policies_to_train': 'a'}})", "train': ['a']"),
        (
            "spec = {'run': 'PPO', 'config': {'lr': 1}, 'stop': {'timesteps_total': 1}}\n"
            "tune.run_experiments(tune.Experiment(**spec))",
            "'lr': 1",
        ),
        ("tune.run('PPO', config={'framework': 'tfe'})", "'eager_tracing': False"),
        ("tune.run('PPO', config={'num_gpus': 2})", "'framework': 'tf',"),
        ("tune.run('DQN', config={'n_step': 5, 'sample_batch_size': 1})", "fragment_length': 5"),
        (
            "c = {'vf_share_layers': True}\nc['model'] = {'dim': 42}\nppo.PPOTrainer(c)",
            "c['model'] = {'dim': 42, 'vf_share_layers': True}",
        ),
        (
            "a = {'model': {'dim': 42}}\nb = a.copy()\nb['vf_share_layers'] = x\nppo.PPOTrainer(b)",
            "b['model'] = {**b['model'], 'vf_share_layers': x}",
        ),
        (
            "c = {}\nif x:\n    c['normalize_actions'] = True\nppo.PPOTrainer(c)",
            "'normalize_actions': False,\n}\nif x:",
        ),
        (
            "p.add_argument('--out')\ntune.run('PPO', local_dir=p.parse_args().out)",
            ".out and os.path.abspath(os.path.expanduser(",
        ),
        (
            "a = tune.run('PPO', metric='episode_reward_mean')\n"
            "print(a.dataframe()['episode_len_mean'])",
            "['env_runners/episode_len_mean']",
        ),
        (
            "def f(c):\n    tune.report(episode_reward_mean=g(ppo.PPOTrainer(c)))\n"
            "tune.run(f, config={}, metric='episode_reward_mean')",
            "metric='episode_reward_mean'",
        ),
    ],
)
def test_each_way_of_writing_it_is_followed(tmp_path, code, wanted):
    result = rewritten(tmp_path, f"{HEAD}{code}\nnote = 'quotes'\n")
    assert wanted in result.text and result.refusals == set()


@pytest.mark.parametrize(
    ("code", "refusal"),
    [
        ("tune.run('PPO', config={'env': 'mine', 'horizon': 9})", "ignored-setting"),
        (
            "tune.register_env('Ant-v2', f)\n"
            "tune.run('PPO', config={'env': 'Ant-v2', 'horizon': 9})",
            "ignored-setting",
        ),
        ("tune.run('PPO', config={'lerning_rate': 9})", "ignored-setting"),
        ("ppo.DEFAULT_CONFIG['lr'] = 9\nppo.PPOTrainer(ppo.DEFAULT_CONFIG)", "ignored-setting"),
        ("tune.run('APPO', config={})", "rejected-setting"),
        ("tune.run('PPO', upload_dir=there)", "rejected-setting"),
        ("tune.run('A3C', config={})", "removed-algorithm"),
        ("def f(episode):\n    return episode.last_observation_for()", "removed-member"),
        ("c = {'vf_share_layers': x}\nc['model'] = {}\nppo.PPOTrainer(c)", "computed-setting"),
        ("tune.run('DQN' if x else 'PPO', config={})", "computed-setting"),
        (
            "print('{timesteps_total} {episode_len_mean}'.format(**ppo.PPOTrainer().train()))",
            "removed-member",
        ),
    ],
)
def test_what_cannot_be_carried_over_is_a_finding(tmp_path, code, refusal):
    assert rewritten(tmp_path, f"{HEAD}{code}\n").refusals == {refusal}


@pytest.mark.parametrize(
    "code",
    [
        "tune.run('PPO', config={'framework': 'torch', 'num_sgd_iter': 2})",
        "loader = {'num_workers': 4, 'buffer_size': 9}\nprint(loader['num_workers'])",
        "def f(c):\n    return c['num_workers']\ntune.run(f, config={'num_workers': 2})",
    ],
)
def test_other_dicts_are_not_touched(tmp_path, code):
    result = rewritten(tmp_path, f"import tensorflow\nfrom ray import tune\n{code}\n")
    assert (result.files, result.plan.findings) == ({}, [])


@pytest.mark.parametrize("chosen", ['"tf"', '"torch" if x else "tf"'])
def test_the_framework_may_be_the_only_sign_of_tensorflow(tmp_path, chosen):
    code = f'from ray import tune\ntune.run("PPO", config={{"framework": {chosen}}})\n'
    assert chosen.replace("tf", "tf2") in migrate(tmp_path, code).text


def test_one_algorithms_defaults_are_not_given_to_another_that_may_be_chosen(tmp_path):
    code = 'p.add_argument("--run", default="PPO", choices=["PPO", "IMPALA"])\n'
    result = rewritten(tmp_path, HEAD + code + 'tune.run(args.run, config={"vtrace": True})\n')
    assert "normalize_actions" in result.text and "fragment" not in result.text
    assert any("needs its own `learner_queue" in note.message for note in result.plan.notes)
    assert result.refusals == set()


def test_a_tensorflow_model_shows_what_a_config_of_ray_2_left_to_the_default(tmp_path):
    code = """
        from ray.rllib.algorithms.dqn import DQN
        from ray.rllib.models.tf.tf_modelv2 import TFModelV2

        class Model(TFModelV2): ...

        trainer = DQN(config={"hiddens": [20]})
    """
    assert '"framework": "tf2"' in rewritten(tmp_path, clean(code)).text


def test_a_later_rays_defaults_are_its_own(tmp_path):
    files = {"model.py": HEAD + "ppo.PPOTrainer({})", "requirements.txt": "ray[rllib]==1.13.0"}
    text = rewritten(tmp_path, files).text
    assert "rollout_fragment_length" in text and "normalize_actions" not in text


def test_a_builders_keyword_goes_to_the_method_that_now_takes_it(tmp_path):
    code = """
        from ray.rllib.algorithms.dqn import DQNConfig

        config = (
            DQNConfig()
            .framework("tf")
            .resources(num_gpus=0, num_cpus_per_worker=2)
        )
    """
    text = rewritten(tmp_path, clean(code)).text
    assert ".resources(num_gpus=0)" in text and ".env_runners(num_cpus_per_env_runner=2)" in text
    assert '"type": "MultiAgentPrioritizedReplayBuffer"' in text


@pytest.mark.parametrize(
    ("pin", "kept", "is_noted"),
    [("==0.8.5", False, False), ("==1.4.0", True, False), ("", True, True)],
)
def test_an_lstm_that_old_rays_did_not_add_to_a_custom_model(tmp_path, pin, kept, is_noted):
    config = {"entropy_coeff": 0, "model": {"custom_model": "masked", "use_lstm": True}}
    files = {
        "model.py": f"{HEAD}tune.run('PPO', config={config})\n",
        "requirements.txt": f"ray{pin}",
    }
    result = migrate(tmp_path, files)
    assert f"'use_lstm': {kept}" in result.text and "'entropy_coeff': 0.0" in result.text
    assert any("use_lstm" in note.message for note in result.plan.notes) is is_noted
