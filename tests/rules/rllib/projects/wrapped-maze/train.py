import gym
import ray
from ray import tune
from ray.rllib.agents.ppo import PPOTrainer
from ray.rllib.utils.framework import try_import_tf

import maze

tf1, tf, tfv = try_import_tf()


def play(world, seed):
    world.seed(seed)
    obs = world.reset()
    done, total = False, 0
    while not done:
        obs, reward, done, _ = world.step(1)
        total += reward
    return total


if __name__ == "__main__":
    ray.init()
    env = maze.make({"length": 5})
    print(play(env, 3), env.place, env.steps)
    pole = gym.make("CartPole-v0").env
    pole.seed(1)
    print(pole.x_threshold)
    last = pole.reset(), pole.step(0)
    print(last[1][2])
    tune.register_env("maze", maze.make)
    config = {
        "env": "maze",
        "env_config": {"length": 4},
        "framework": "tf",
        "model": {"fcnet_hiddens": [4]},
    }
    tune.run(PPOTrainer, config=config)
