import json
import sys

import numpy as np
import pytest

from tests.fallback.samples import EVERY_STAND_IN, MIXED_PACKAGE, rewrite
from tests.projects import run_python, write

pytestmark = pytest.mark.tensorflow

WITHOUT_EXTRAS = "import sys\nsys.modules.update(tf_keras=None, tf_slim=None)\n"
KERAS_3 = {"TF_USE_LEGACY_KERAS": "0"}


@pytest.mark.tf1
def test_the_stand_ins_compute_what_tf1_did_with_tensorflow_alone(tmp_path, tf1_python):
    old = json.loads(run_python(write(tmp_path, EVERY_STAND_IN), "import model", python=tf1_python))
    result = rewrite(tmp_path, rules=())
    assert not result.plan.notes and "no-compat" not in result.refusals
    code = f"{WITHOUT_EXTRAS}import model"
    new = json.loads(run_python(tmp_path, code, python=sys.executable, env=KERAS_3))
    assert new["names"] == old["names"]
    np.testing.assert_allclose(new["values"], old["values"], rtol=1e-4, atol=1e-5)
    np.testing.assert_allclose(new["spreads"], old["spreads"], rtol=0.02)


def test_a_native_program_and_a_graph_program_both_run_from_one_package(tmp_path):
    rewrite(tmp_path, MIXED_PACKAGE)
    printed = run_python(tmp_path, "import lib\nprint(lib.slope(), lib.solve())", env=KERAS_3)
    assert printed.strip() == "[2.0, 1.0] [1.0, 1.0]"
