"""The numbers of each migration, against those that were recorded from real TF 1.15."""

import pytest

from tests.corpus.programs import PROGRAMS, assert_alike
from tests.verify.running.scripts import open_scripts

# What TF1 answered with False, because it ignored the sharing that the source declares.
REPAIRED = {
    "shared-layer": "one first layer",
    "rollout-network": "a second call has the same weights",
    "sessions/rollout": "rollout learned",
}
CASES = [
    pytest.param(name, marks=pytest.mark.rllib if program.uses_rllib else pytest.mark.tensorflow)
    for name, program in PROGRAMS.items()
]


@pytest.fixture(scope="module")
def scripts():
    with open_scripts() as opened:
        yield opened


@pytest.mark.parametrize("name", CASES)
def test_the_migrated_program_prints_what_was_recorded(scripts, name):
    recorded = PROGRAMS[name].recording.read_text()
    if question := REPAIRED.get(name):
        assert f"{question} False" in recorded
        recorded = recorded.replace(f"{question} False", f"{question} True")
    assert_alike(PROGRAMS[name].printed_once_migrated(scripts), recorded)


@pytest.mark.tf1
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_recording_is_what_tf1_prints(scripts, tf1_python, name):
    program = PROGRAMS[name]
    assert_alike(program.printed_on_tf1(scripts, tf1_python), program.recording.read_text())


@pytest.mark.parametrize("printed", ["loss 0.251 3", "loss 0.25", "gain 0.25 3", "loss nan 3"])
def test_another_number_or_word_is_told_apart(printed):
    assert_alike("loss np.float32(0.250001)  3", "loss 0.25 3")
    with pytest.raises(AssertionError):
        assert_alike(printed, "loss 0.25 3")
