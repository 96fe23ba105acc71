import json
from pathlib import Path

import numpy as np
import pytest

from tests.projects import migrate, run_python, write
from tests.rules.spellings.conftest import RULES
from tests.rules.spellings.expressions import DRIVER, EXACT, RANDOM, source

RECORDED = Path(__file__).with_name("recorded.json")


def results(folder, **options):
    printed = run_python(folder, DRIVER, **options).splitlines()[-1]
    return dict(zip(EXACT + RANDOM, json.loads(printed), strict=True))


def differences(got, wanted):
    found = {}
    for case, arrays in got.items():
        tolerance = {"rtol": 2e-4, "atol": 2e-5} if case in EXACT else {"atol": 0.02}
        if isinstance(arrays, str) or len(arrays) != len(wanted[case]):
            found[case] = arrays
            continue
        for place, (one, other) in enumerate(zip(arrays, wanted[case], strict=True)):
            if one[:2] != other[:2] or not np.allclose(one[2], other[2], **tolerance):
                found[case] = place, one, other
    return found


@pytest.mark.tf1
@pytest.mark.exhaustive
def test_the_record_is_what_tf1_computes(tmp_path, tf1_python):
    got = results(write(tmp_path, source()), python=tf1_python)
    assert {case: error for case, error in got.items() if isinstance(error, str)} == {}
    if not RECORDED.exists():
        lines = (f"{json.dumps(case)}: {json.dumps(arrays)}" for case, arrays in got.items())
        RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    assert differences(got, json.loads(RECORDED.read_text())) == {}


def test_nothing_is_left(respell):
    findings = respell(source()).plan.findings
    assert [finding.message for finding in findings if finding.refusal] == []


@pytest.mark.tensorflow
@pytest.mark.parametrize("legacy_keras", ["0", "1"])
def test_values_dtypes_and_gradients_are_tf1s(tmp_path, legacy_keras):
    migrate(tmp_path, source(), rules=RULES, in_place=True)
    got = results(tmp_path, env={"TF_USE_LEGACY_KERAS": legacy_keras})
    assert differences(got, json.loads(RECORDED.read_text())) == {}
