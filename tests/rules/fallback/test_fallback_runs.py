import json

import numpy as np
import pytest

from tests.projects import run_python, write
from tests.rules.fallback.samples import EVERY_STAND_IN, MIXED_PACKAGE, rewrite

pytestmark = pytest.mark.tensorflow


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    """Both samples in one process, as importing TensorFlow is most of the cost."""
    folder = tmp_path_factory.mktemp("fallback")
    rewrite(folder, MIXED_PACKAGE)
    result = rewrite(folder, EVERY_STAND_IN, rules=())
    assert not result.plan.notes and "no-compat" not in result.refusals
    code = """
        import sys
        sys.modules.update(tf_keras=None, tf_slim=None)
        import lib, tensorflow as tf
        print(lib.slope(), lib.solve())
        tf.compat.v1.reset_default_graph()
        import model
    """
    return run_python(folder, code, env={"TF_USE_LEGACY_KERAS": "0"}).splitlines()


@pytest.mark.tf1
def test_the_stand_ins_compute_what_tf1_did_with_tensorflow_alone(tmp_path, tf1_python, printed):
    old = json.loads(run_python(write(tmp_path, EVERY_STAND_IN), "import model", python=tf1_python))
    new = json.loads(printed[1])
    assert new["names"] == old["names"]
    np.testing.assert_allclose(new["values"], old["values"], rtol=1e-4, atol=1e-5)
    np.testing.assert_allclose(new["spreads"], old["spreads"], rtol=0.02)


def test_a_native_program_and_a_graph_program_both_run_from_one_package(printed):
    assert printed[0] == "[2.0, 1.0] [1.0, 1.0]"
