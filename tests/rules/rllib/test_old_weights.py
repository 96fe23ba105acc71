import pickle
from pathlib import Path

import numpy as np
import pytest

from tests.projects import REPOSITORY, migrate, write
from tests.rules.rllib.children import CURRENT, OLD
from tfmigrate_rl import rllib_weights
from tfmigrate_rl.verify.running.staging import StagedTree

pytestmark = pytest.mark.rllib

HELPERS = {
    Path("policies.py"): Path(__file__).with_name("policies.py").read_bytes(),
    Path("rllib_weights.py"): Path(rllib_weights.__file__).read_bytes(),
}
START = """
from policies import *
from rllib_weights import load_old_weights
import model
tf1.enable_eager_execution()
policy = eager_policy(model.ActorCritic)
"""


@pytest.fixture
def project(tmp_path):
    source = (REPOSITORY / "corpus/registered-actor-critic/src/model.py").read_text()
    return write(tmp_path / "project", source)


@pytest.mark.tf1
def test_a_checkpoint_of_ray_1_gives_the_same_outputs(tmp_path, project, scripts, tf1_python):
    # The layout is that of Trainer._save and RolloutWorker.save, which need a cluster to run.
    old = """
from policies import *
from ray.rllib.utils.filter import NoFilter
import model, pickle
policy = old_policy(model.ActorCritic)
worker = {"filters": {"default_policy": NoFilter()}}
worker["state"] = {"default_policy": policy.get_state()}
with open(given, "wb") as file:
    pickle.dump({"worker": pickle.dumps(worker)}, file)
result = outputs(policy.compute_actions(OBSERVATIONS)[2])
"""
    path = str(tmp_path / "checkpoint-1")
    with StagedTree(project, HELPERS) as tree:
        wanted = scripts.result(
            old, tree=tree, given=path, python=tf1_python, writable=[tmp_path], **OLD
        )
    migrate(project, in_place=True)
    new = START + "result = load_old_weights(policy, given), outputs(act(policy)[2])"
    with StagedTree(project, HELPERS) as tree:
        unloaded, found = scripts.result(new, tree=tree, given=path, **CURRENT)
    assert unloaded == []
    np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-5)


def test_weights_that_do_not_fit_change_nothing(tmp_path, project, scripts):
    (tmp_path / "other").write_bytes(pickle.dumps([1]))
    code = f"""{START}
before = policy.get_weights()
result = []
for old in ([w + 1 for w in before[:-1]] + [np.zeros(7)], given):
    try:
        load_old_weights(policy, old)
    except ValueError as error:
        result.append(str(error))
result.append(all(map(np.array_equal, before, policy.get_weights())))
"""
    migrate(project, in_place=True)
    with StagedTree(project, HELPERS) as tree:
        misfit, stranger, same = scripts.result(
            code, tree=tree, given=str(tmp_path / "other"), **CURRENT
        )
    assert ("fits no one variable" in misfit, "other is not" in stranger, same) == (True,) * 3
