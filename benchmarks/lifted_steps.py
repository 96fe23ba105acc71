"""CPU time of a lifted agent's steps, beside the same steps by hand and in a Session.

python benchmarks/lifted_steps.py [TF1_PYTHON]

The agent is the DQN among the test samples. The Session runs on real TF 1.x if one is named.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

AGENT = Path(__file__).parent.parent / "tests/verify/migrations/programs-dqn/old/agent.py"
TARGET = 1.1
BY_HAND = """
import numpy as np
import tensorflow as tf


def network(n_features, n_actions):
    layers = [tf.keras.layers.Dense(6, "relu"), tf.keras.layers.Dense(n_actions)]
    return tf.keras.Sequential([tf.keras.Input([n_features]), *layers])


class DQNAgent:
    def __init__(self, n_features, n_actions, lr=0.05, gamma=0.9, sync_every=3):
        self.updates, self.sync_every = 0, sync_every
        learner, frozen = network(n_features, n_actions), network(n_features, n_actions)
        optimizer = tf.keras.optimizers.RMSprop(lr)
        states = tf.TensorSpec([None, n_features])

        def train(s, a, r, s2):
            backup = r + gamma * tf.reduce_max(frozen(s2), axis=1)
            with tf.GradientTape() as tape:
                chosen = tf.reduce_sum(learner(s) * tf.one_hot(a, n_actions), axis=1)
                loss = tf.reduce_mean(tf.square(backup - chosen))
            weights = learner.trainable_weights
            optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
            return loss

        def sync():
            for target, source in zip(frozen.weights, learner.weights):
                target.assign(source)

        batch = [states, tf.TensorSpec([None], tf.int32), tf.TensorSpec([None]), states]
        self.q, self.sync = tf.function(learner, [states]), tf.function(sync)
        self.train = tf.function(train, batch)

    def q_values(self, state):
        return self.q(np.float32(state[np.newaxis, :])).numpy()[0]

    def learn(self, s, a, r, s2):
        if self.updates % self.sync_every == 0:
            self.sync()
        self.updates += 1
        return self.train(np.float32(s), np.int32(a), np.float32(r), np.float32(s2)).numpy()
"""
TIMER = """
import importlib, json, statistics, sys, time
import numpy as np
import tensorflow as tf
from tensorflow.python.framework import func_graph

traces, trace = [], func_graph.func_graph_from_py_func
func_graph.func_graph_from_py_func = lambda *a, **k: traces.append(1) or trace(*a, **k)
rng, steps = np.random.RandomState(0), {}
draw = rng.randn
batches = [(draw(n, 8), rng.randint(4, size=n), draw(n), draw(n, 8)) for n in (31, 32)]
for name in sys.argv[1:]:
    agent = importlib.import_module(name).DQNAgent(8, 4)
    steps[name + " act"] = lambda i, agent=agent: agent.q_values(batches[0][0][i % 31])
    steps[name + " learn"] = lambda i, agent=agent: agent.learn(*batches[i % 2])
for step in steps.values():
    step(0)
warm, times = len(traces), {name: [] for name in steps}
for _ in range(15):  # in turns, so that a change in the machine's load falls on all
    for name, step in steps.items():
        start = time.process_time()
        for i in range(200):
            step(i)
        times[name].append((time.process_time() - start) / 200)
result = {name: statistics.median(each) for name, each in times.items()}
print(json.dumps(dict(result, traces=len(traces) - warm)))
"""


def timed(python: str, folder: Path, *modules: str) -> dict[str, float]:
    command = [python, "-c", TIMER, *modules]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return dict(json.loads(done.stdout))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copyfile(AGENT, folder / "lifted.py")
        command = [sys.executable, "-m", "tfmigrate_rl", "rewrite", "--no-verify", name]
        subprocess.run(command, capture_output=True, check=True)
        shutil.copy(AGENT, folder / "session.py")
        (folder / "hand.py").write_text(BY_HAND)
        now = timed(sys.executable, folder, "lifted", "hand")
        then = timed(sys.argv[1], folder, "session") if sys.argv[1:] else {}
    for step in ("act", "learn"):
        ours = now[f"lifted {step}"]
        line = f"{step:<6}{ours * 1e6:6.0f} us  {ours / now[f'hand {step}']:.2f} of by hand"
        print(line + (f"  {ours / then[f'session {step}']:.2f} of the Session" if then else ""))
    print(f"traces after the first step: {now['traces']} (target: {TARGET} of by hand, 0 traces)")


if __name__ == "__main__":
    main()
