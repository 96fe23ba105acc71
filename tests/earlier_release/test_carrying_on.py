"""The earlier release migrated `first.py` and added its module. Today's tool does the rest."""

import shutil

import pytest

from tests.corpus.programs import ADDED_MODULE, PROGRAMS, assert_alike, printed_by
from tests.projects import migrate
from tests.verify.running.scripts import open_scripts
from tfmigrate_rl.verify.running.staging import StagedTree

# The stored folder, the corpus program that it came from, and one that is still on TF1.
# The second needs definitions that the module lacks or, if it was condensed, methods too.
PROJECTS = pytest.mark.parametrize(
    ("stored", "first", "rest"),
    [
        ("small", "counter-class", "saver-subset"),
        ("condensed", "batch-norm", "saver-subset"),
        ("condensed", "batch-norm", "slots-of-a-scope-object"),
    ],
)


@pytest.fixture(scope="module")
def scripts():
    with open_scripts() as opened:
        yield opened


def partly_migrated(folder, rest):
    return shutil.copytree(PROGRAMS[f"sessions/{rest}"].source, folder, dirs_exist_ok=True)


def assert_prints_as_on_tf1(scripts, folder, script, program):
    with StagedTree(folder) as tree:
        printed = printed_by(script, scripts, tree=tree, preload=["tensorflow", "keras"])
    assert_alike(printed, PROGRAMS[f"sessions/{program}"].recording.read_text())


@pytest.mark.parametrize("stored", ["small", "condensed"])
def test_what_it_migrated_is_taken_for_native(data, stored):
    result = migrate(data / stored)
    assert (result.files, result.plan.findings) == ({}, [])


@PROJECTS
def test_the_rest_is_migrated_and_the_module_is_only_added_to(data, stored, first, rest):
    folder = partly_migrated(data / stored, rest)
    result = migrate(folder)
    assert (result.refusals, set(result.files)) == (set(), {"main.py", ADDED_MODULE})
    remaining = iter(result.files[ADDED_MODULE].splitlines())
    assert all(line in remaining for line in (folder / ADDED_MODULE).read_text().splitlines())


@pytest.mark.tensorflow
@PROJECTS
def test_the_old_part_keeps_running_and_the_new_one_runs(scripts, data, stored, first, rest):
    folder = partly_migrated(data / stored, rest)
    migrate(folder, in_place=True)
    assert_prints_as_on_tf1(scripts, folder, "first.py", first)
    assert_prints_as_on_tf1(scripts, folder, "main.py", rest)
