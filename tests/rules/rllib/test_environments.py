"""The text of ported environments, and their numbers against the real Gym 0.17."""

import shutil
from pathlib import Path

import pytest

from tests.projects import clean, migrate, run_python

PROJECTS = Path(__file__).with_name("projects")
RLLIB = "import tensorflow\nimport ray.rllib\n"
HALL = clean("""
    import gym

    class Hall(gym.Env):
        def reset(self):
            return 0

        def step(self, action):
            return 1, 2.0, False, {}

    """)


def ported(folder, name):
    return migrate(shutil.copytree(PROJECTS / name, folder / name), in_place=True)


@pytest.mark.parametrize(
    ("name", "file", "wanted"),
    [
        (
            "wrapped-maze",
            "maze.py",
            (
                "if seed is not None:\n            self.seed(seed)",
                "self.np_random, seed = seeded_random_state(seed)",
                "Tuple[np.ndarray, float, bool, bool, dict]",
                "(self.place == self.length), False,  # the goal",
                "reward / self.unwrapped.length",
                "return obs, total, terminated, truncated, info",
                "def reset(self, **kwargs):\n        return self.env.reset(**kwargs)",
                "return obs, reward, done, False, info",
                "return super().reset(seed=seed, options=options)[0][::2], {}",
            ),
        ),
        (
            "wrapped-maze",
            "train.py",
            (
                "obs, _ = world.reset(seed=seed)",
                "done = terminated or truncated",
                "env.unwrapped.place, env.steps",
                'gym.make("CartPole-v0").unwrapped',
                "seed_environment(pole, 1)",
                "pole.reset()[0], with_done(pole.step(0))",
            ),
        ),
        (
            "race",
            "train.py",
            (
                "class Race(MultiAgentEnv):",
                "num_agents = None",
                "Dict(place=Discrete(4), speed=",
                "self.start = self.clock.reset()\n",
                "dones[i] = terminated or truncated",
                'return obs, rewards, dones, {"__all__": False}, infos',
                "seen, rewards, dones, _, infos = race.step(",
            ),
        ),
    ],
)
def test_a_project_is_ported_whole(tmp_path, name, file, wanted):
    result = ported(tmp_path, name)
    assert result.refusals == set()
    assert [each for each in wanted if each not in result.files[file]] == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("info = Hall().step(0)[3]", "Hall().step(0)[4]"),
        ("reward = Hall().step(0)[1]", "reward = Hall().step(0)[1]\n"),
        ("x, y = Hall().reset()", "x, y = Hall().reset()[0]"),
        ("def f(envs):\n    return [envs[i].reset() for i in (0, 1)]", "envs[i].reset()[0]"),
        ("def f(noise):\n    return noise.reset()", "return noise.reset()\n"),
        ("import retro\nenv = retro.make('x')\na, b, c, d = env.step(0)", "a, b, c, d = env"),
        ("env = gym.make('Pendulum-v0')", "Pendulum-v1"),
        ("gym.register('Pendulum-v0', entry_point=Hall)", "Pendulum-v0"),
        (
            "gym.register('Hall-v0', entry_point='model:Hall')\nsize = gym.make('Hall-v0').size",
            "gym.make('Hall-v0').unwrapped.size",
        ),
        (
            "class Deaf(Hall):\n    def seed(self, s):\n        pass\n"
            "    def reset(self, seed=None):\n        return 1",
            "(self, seed=None, *, options=None):\n        if seed is not None:",
        ),
        (
            "class Team:\n    def __init__(self, make):\n        self.all = [make(), make()]\n"
            "    def start(self):\n        return [each.reset() for each in self.all]\n"
            "    def move(self):\n        a, b, c, d = self.all[0].step(0)",
            "each.reset()[0]",
        ),
        ("gym.logger.set_level(40)", "gym.logger.min_level = 40"),
        ("from gym.wrappers.time_limit import TimeLimit\nT = TimeLimit", "gymnasium.wrappers imp"),
        ("n = gym.make('Taxi-v3').np_random.randint(3)", "np_random.integers(3)"),
        (
            "class Own(gym.Wrapper):\n    def seed(self, seed):\n        self.env.seed(seed)",
            "self.seed(seed)\n        return super().reset(*args, **kwargs)",
        ),
        (
            "seed = 3\nclass Fixed(Hall):\n    def reset(self):\n        return seed",
            "def reset(self, **kw):\n        return seed, {}",
        ),
        (
            "*_, done, info = Hall().step(0)\nprint(info['TimeLimit.truncated'])",
            "with_done(Hall().step(0))",
        ),
    ],
)
def test_a_use_is_ported_or_left(tmp_path, old, new):
    result = migrate(tmp_path, f"{RLLIB}{HALL}{old}\n")
    assert new in result.text and result.refusals == set()


@pytest.mark.parametrize(
    "line",
    [
        "results = map(Hall().step, [0, 1])",
        "class Other(Hall):\n    step = print",
        "import retro\nenv = Hall() if gym else retro.make('x')\nfirst = env.reset()",
    ],
)
def test_a_step_out_of_sight_leaves_every_environment(tmp_path, line):
    result = migrate(tmp_path, f"{RLLIB}{HALL}{line}\n")
    assert (result.files, result.refusals) == ({}, {"unfollowed-step", "gym-environment"})


@pytest.mark.parametrize(
    ("line", "refusal"),
    [
        ("env = gym.wrappers.Monitor(Hall(), 'out')", "not-in-gymnasium"),
        ("frame = gym.make('Taxi-v3').render('rgb_array')", "not-in-gymnasium"),
        ("def draw():\n    from gym.envs.classic_control import rendering", "gym-environment"),
    ],
)
def test_what_gymnasium_lacks_stays_a_finding_after_the_rewrite(tmp_path, line, refusal):
    assert "return 0, {}" in migrate(tmp_path, f"{RLLIB}{HALL}{line}\n", in_place=True).text
    assert migrate(tmp_path).refusals == {refusal}


def test_a_simulator_that_is_no_gym_environment_keeps_its_callers(tmp_path):
    simulator = """
        class Market:
            def reset(self):
                return {}

            def step(self, action):
                return {}, 0, False, {}

        def make(name):
            return {"market": Market}[name]()
    """
    files = {
        "model.py": f"import market\n{RLLIB}{HALL}",
        "market.py": simulator,
        "play.py": "import market\nenv = market.make('market')\nfirst = env.reset()\n",
    }
    assert set(migrate(tmp_path, files).files) == {"model.py"}


def test_gym_without_rllib_and_code_of_the_new_kind_keep_their_steps(tmp_path):
    assert migrate(tmp_path / "a", f"import tensorflow\n{HALL}").files == {}
    text = f"{RLLIB}import gym\nenv = gym.make('Taxi-v3')\no, i = env.reset()\n"
    text += "o, r, a, b, i = env.step(0)\n"
    assert migrate(tmp_path / "b", text).text == text.replace("gym\n", "gymnasium as gym\n")


def test_an_environment_that_is_only_registered_by_name_is_found(tmp_path):
    register = "import gym\ngym.register('Hall-v0', entry_point='worlds.hall:Hall')\n"
    result = migrate(tmp_path, {"train.py": RLLIB + register, "worlds/hall.py": HALL})
    assert "return 0, {}" in result.files["worlds/hall.py"]


def test_a_caller_outside_the_paths_holds_the_environment(tmp_path):
    files = {"hall.py": RLLIB + HALL, "play.py": "from hall import Hall\nfirst = Hall().reset()\n"}
    (tmp_path / ".git").mkdir()
    result = migrate(tmp_path, files, paths=["hall.py"])
    assert result.files == {} and "outside-paths" in result.refusals


WALK = """
import maze
env = maze.make({"length": 5})
if hasattr(maze.gym, "GoalEnv"):
    env.seed(2**40 + 3)
    env.reset()
else:
    env.reset(seed=2**40 + 3)
for turn in range(9):
    obs, reward, *flags, info = env.step(turn % 3)
    print(obs[0], round(reward, 6), any(flags), info.get("place"))
    if any(flags):
        env.reset()
"""
ON_GYM_0_17 = """
0.0 -0.227111 False 0
2.0 -0.221982 False 2
2.0 -0.2 False None
0.0 -0.210501 False 0
2.0 -0.077669 False 2
2.0 -0.2 True None
0.0 -0.156505 False 0
2.0 -0.070529 False 2
2.0 -0.2 False None
"""


@pytest.mark.rllib
def test_a_seed_gives_the_numbers_of_the_real_gym(tmp_path):
    ported(tmp_path, "wrapped-maze")
    assert run_python(tmp_path / "wrapped-maze", WALK) == ON_GYM_0_17.lstrip()


@pytest.mark.tf1
def test_those_numbers_are_the_real_gyms(tmp_path, tf1_python):
    folder = shutil.copytree(PROJECTS / "wrapped-maze", tmp_path / "old")
    assert run_python(folder, WALK, python=tf1_python) == ON_GYM_0_17.lstrip()
