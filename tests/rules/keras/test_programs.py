"""Each model-written program prints on TensorFlow 2 what it printed on Keras 2.3.1 and TF 1.15.

With --exhaustive, TFMIGRATE_RECORD=1 renews the recordings, where there is a real TF 1.15.
"""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.projects import migrate, run_python

PROGRAMS = Path(__file__).with_name("programs")
NAMES = sorted(path.stem for path in PROGRAMS.glob("*.py") if path.stem != "helpers")
NUMBER = re.compile(r"(-?\d+\.?\d*(?:e[-+]\d+)?)")
# A fork for each, so that TensorFlow is imported once.
RUN_ALL = """
    import os, runpy, sys, traceback
    import tensorflow, keras
    for name in sorted(os.listdir()):
        if not os.fork():
            os.chdir(name)
            sys.path.insert(0, "")
            with open("printed.txt", "w") as sys.stdout:
                try:
                    runpy.run_path(name + ".py", run_name="__main__")
                except Exception:
                    print(traceback.format_exc())
            os._exit(0)
        os.wait()
"""


def printed(folder, python, prepare=lambda folder: None):
    for name in NAMES:
        shutil.copytree(PROGRAMS / "saved", folder / name / "saved", ignore=lambda *_: ["write.py"])
        for file in ("helpers.py", f"{name}.py"):
            shutil.copy(PROGRAMS / file, folder / name)
        prepare(folder / name)
    run_python(folder, RUN_ALL, python=python)
    return {name: (folder / name / "printed.txt").read_text() for name in NAMES}


def assert_as_recorded(name, text):
    got, recorded = (NUMBER.split(x) for x in (text, (PROGRAMS / f"{name}.txt").read_text()))
    assert got[::2] == recorded[::2], text
    numbers = pytest.approx([*map(float, recorded[1::2])], rel=2e-4, abs=2e-6)
    assert [*map(float, got[1::2])] == numbers, text


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    def rewrite(folder):
        assert not migrate(folder, in_place=True, faithful=False).refusals, folder.name

    return printed(tmp_path_factory.mktemp("migrated"), sys.executable, rewrite)


@pytest.mark.tensorflow
@pytest.mark.parametrize("name", NAMES)
def test_the_rewrite_prints_what_the_original_did(migrated, name):
    assert_as_recorded(name, migrated[name])


@pytest.mark.tf1
@pytest.mark.exhaustive
def test_the_recordings_are_those_of_real_tf1(tmp_path, tf1_python):
    for name, text in printed(tmp_path, tf1_python).items():
        if os.environ.get("TFMIGRATE_RECORD"):
            (PROGRAMS / f"{name}.txt").write_text(text)
        else:
            assert_as_recorded(name, text)
