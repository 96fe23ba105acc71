"""Ports to Gymnasium, right and wrong, and the batch that each migrated config must train."""

import shutil
from pathlib import Path

import pytest

from tests.projects import clean, migrate, write
from tfmigrate_rl.engine import planner
from tfmigrate_rl.engine.rllib_review import review
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.model.verdicts import Candidate, Verdict

pytestmark = pytest.mark.rllib

PROJECTS = Path(__file__).parents[1] / "rules" / "rllib" / "projects"
OLD = """
class NAME(gym.Env):
    action_space = gym.spaces.Discrete(2)

    def seed(self, seed=None):
        self.np_random, seed = seeding.np_random(seed)

    def reset(self):
        self.place = self.np_random.uniform()
        return [self.place]

    def step(self, action):
        self.place += action
        return [self.place], -0.1, self.place > 4, {"moved": action}
"""
NEW = """
class NAME(gym.Env):
    action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.np_random.uniform()
        return [self.place], {}

    def step(self, action):
        self.place += action
        return [self.place], -0.1, self.place > 4, False, {"moved": action}
"""
# Each class's edit to the right port, and what it is seen by.
PORTS = {
    "Right": (("", ""), None),
    "Swapped": (("self.place > 4, False", "False, self.place > 4"), "terminations"),
    "LostSeed": (("reset(seed=seed)", "reset()"), "observations"),
    "SeededEachTime": (("seed=seed)", "seed=seed or 7)"), "observations"),
    "ChangedReward": (("-0.1", "-0.11"), "rewards"),
    "LostInfo": (('{"moved": action}', "{}"), "infos"),
}
HALF_PORTS = {
    "Right": (("", ""), None),
    "FourResults": ((" False,", ""), "an error"),
    "OldGenerator": (("uniform()", "rand()"), "an error"),
}


@pytest.mark.parametrize("ports", [PORTS, pytest.param(HALF_PORTS, marks=pytest.mark.exhaustive)])
def test_each_wrong_port_is_rejected(compare, ports):
    old = "import gym\nimport ray.rllib\nfrom gym.utils import seeding\n"
    new = "import gymnasium as gym\nimport ray.rllib\n"
    for name, (edit, _) in ports.items():
        old += OLD.replace("NAME", name)
        new += NEW.replace("NAME", name).replace(*edit)
    found = {model.name.partition(":")[2]: model for model in compare(old, new).models}
    assert found.pop("Right").verdict is Verdict.EQUIVALENT
    assert found.keys() == ports.keys() - {"Right"}
    for name, model in found.items():
        assert model.verdict is Verdict.DIFFERS and ports[name][1] in model.counterexample.subject


def _judged(verifier, folder, name, mistake=("", "")):
    folder = shutil.copytree(PROJECTS / name, folder / name)
    texts = migrate(folder).files
    files = {folder / file: text.replace(*mistake).encode() for file, text in texts.items()}
    return verifier.changes([Candidate(folder, files)])[0]


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ["wrapped-maze", "race"])
def test_the_tools_own_port_is_equivalent(verifier, tmp_path, name):
    outcome = _judged(verifier, tmp_path, name)
    assert outcome.verdict is Verdict.EQUIVALENT, (outcome.cause, outcome.unexecuted)


@pytest.mark.exhaustive
def test_callbacks_results_and_a_horizon_are_reached(verifier, tmp_path):
    folder = shutil.copytree(PROJECTS / "scattered", tmp_path / "original")
    # With a Box, SAC would need tensorflow-probability.
    text = (folder / "main.py").read_text().replace("Pendulum-v1", "Acrobot-v1")
    (folder / "main.py").write_text(text.replace(" no_done_at_end=True,", ""))
    files = {folder / name: new.encode() for name, new in migrate(folder).files.items()}
    (outcome,) = verifier.changes([Candidate(folder, files)])
    assert outcome.verdict is Verdict.EQUIVALENT, (outcome.cause, outcome.unexecuted)


@pytest.mark.exhaustive
@pytest.mark.tf1
@pytest.mark.parametrize("name", ["wrapped-maze", "race"])
def test_it_is_so_against_the_real_gym(verifier_with, tf1_python, tmp_path, name):
    outcome = _judged(verifier_with(baseline_python=tf1_python), tmp_path, name)
    assert outcome.verdict is Verdict.EQUIVALENT, (outcome.cause, outcome.unexecuted)


@pytest.mark.exhaustive
def test_a_config_that_now_makes_another_environment_differs(verifier, tmp_path):
    outcome = _judged(verifier, tmp_path, "race", ('"runners": 3', '"runners": 2'))
    assert "in the environment of trainer 1" in outcome.cause


SCRIPT = clean("""
    import gymnasium as gym
    import numpy as np
    import tensorflow
    from ray import tune
    from ray.rllib.algorithms.callbacks import DefaultCallbacks

    class Line(gym.Env):
        observation_space = gym.spaces.Box(0.0, 1.0, (1,))

        def __init__(self, config):
            self.action_space = config.get("actions", gym.spaces.Discrete(2))
            self.scale = config.get("scale", 0.1)

        def reset(self, *, seed=None, options=None):
            self.turn = 0
            return np.zeros(1, np.float32), {}

        def step(self, action):
            self.turn += 1
            place = np.array([self.turn * self.scale], np.float32)
            return place, float(np.sum(action)), self.turn == 9, False, {}

    class Noting(DefaultCallbacks):
        def on_episode_end(self, *, episode, **kwargs):
            episode.last_observation_for()

    BASE = dict(env=Line, framework="tf2", eager_tracing=False, model={"fcnet_hiddens": [4]})
    BASE.update(enable_rl_module_and_learner=False, enable_env_runner_and_connector_v2=False)
    """)
REPLAY = 'replay_buffer_config={"type": "MultiAgentReplayBuffer"}'


@pytest.fixture
def trained(tmp_path, verifier):
    """What the review says of each of these last lines, by its number among them."""

    def run(*lines):
        write(tmp_path, SCRIPT + "".join(f"{line}\n" for line in lines))

        def plan_for(target):
            return planner.plan([tmp_path], target)

        first = plan_for(Target())
        plan, _ = review(verifier.contracts, Target(), first, {}, plan_for)
        said = {note.line: note.message for note in plan.notes if "config" in note.message}
        said |= {each.line: each.refusal.name for each in plan.findings if each.code == "TFM221"}
        return {line - SCRIPT.count("\n"): message for line, message in said.items()}

    return run


def test_a_config_that_cannot_train_is_a_finding_at_its_line(trained):
    said = trained(
        'tune.run("PPO", config=BASE)',
        'tune.run("PPO", config=dict(BASE, minibatch_size=9000))',
        'tune.run("PPO", config=dict(BASE, env_config={"scale": "wide"}))',
        'tune.run("PPO", config=dict(BASE, model={"custom_model": "unheard_of"}))',
    )
    in_step = SCRIPT.splitlines().index(
        "        place = np.array([self.turn * self.scale], np.float32)"
    )
    assert said.pop(1).endswith("32 steps of its environment trained 8 of 8 variables")
    assert said.pop(in_step + 1 - SCRIPT.count("\n")) == "failing-environment"
    assert said == {2: "rejected-by-ray", 4: "failing-policy"}


@pytest.mark.exhaustive
def test_each_algorithm_trains(trained):
    box = 'env_config={"actions": gym.spaces.Box(-1.0, 1.0, (2,))}'
    said = trained(
        f'tune.run("DQN", config=dict(BASE, {REPLAY}))',
        f'tune.run("SAC", config=dict(BASE, {REPLAY}, lr=1e-4))',
        'tune.run("IMPALA", config=BASE)',
        f'tune.run("APPO", config=dict(BASE, {box}))',
        'tune.run("PPO", config=dict(BASE, model={"use_lstm": True, "lstm_cell_size": 4}))',
    )
    assert sorted(said) == [1, 2, 3, 4, 5]
    assert [x for x in said.values() if "trained" not in x or "trained 0" in x] == []


@pytest.mark.exhaustive
def test_a_callback_is_reached_at_the_end_of_an_episode(trained):
    said = trained('tune.run("PPO", config=dict(BASE, callbacks=Noting))')
    assert said == {-3: "failing-environment"}
