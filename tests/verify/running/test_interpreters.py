import sys
import venv
from pathlib import Path

import pytest

from tfmigrate_rl.verify.running.interpreters import (
    InterpreterError,
    choose_original,
    choose_target,
    inspect,
)


@pytest.fixture(autouse=True)
def no_active_environment(monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)


@pytest.fixture
def environment(tmp_path):
    """Makes a real virtual environment that holds only the metadata of the given packages."""

    def make(*releases):
        root = tmp_path / "+".join(["env", *releases])
        venv.create(root, symlinks=True)
        for release in releases:
            (next(root.glob("lib/*/site-packages")) / f"{release}.dist-info").mkdir()
        return root

    return make


def test_versions_come_from_metadata_under_any_build_name(environment):
    root = environment("tensorflow_gpu-1.15.5+nv", "tensorflow_estimator-2.0", "ray-0.9.0.dev0")
    found = inspect(root)
    assert found.executable == root / "bin/python"
    assert (found.version("tensorflow"), found.version("ray")) == ((1, 15, 5), (0, 9, 0))
    assert found.is_tf1
    assert found.version("tf-keras") is None
    assert "TensorFlow 1.15.5+nv, Ray 0.9.0.dev0 (" in found.describe()


@pytest.mark.tensorflow
def test_the_default_target_is_the_active_environment_if_it_has_tensorflow_2(
    environment, monkeypatch
):
    own = Path(sys.executable)
    assert choose_target().executable == own
    for release, is_chosen in [("tensorflow-2.22", 1), ("tensorflow-1.15", 0), ("numpy-2", 0)]:
        root = environment(release)
        monkeypatch.setenv("VIRTUAL_ENV", str(root))
        assert choose_target().executable == (root / "bin/python" if is_chosen else own)


@pytest.mark.tensorflow
def test_the_default_baseline_is_the_target_if_it_has_keras_2(environment):
    for releases in [("tensorflow-2.22.0", "tf_keras-2.22.0"), ("tensorflow-2.13.1",)]:
        target = choose_target(environment(*releases))
        assert choose_original(None, target) == target
    keras_3 = choose_target(environment("tensorflow-2.22.0"))
    assert choose_original(None, keras_3).executable == Path(sys.executable)


def test_an_unfit_environment_is_refused_with_the_remedy(environment):
    with pytest.raises(InterpreterError, match=r"has no TensorFlow.*--python"):
        choose_target(environment())
    with pytest.raises(InterpreterError, match="Did you mean --baseline-python"):
        choose_target(environment("tensorflow-1.15.5"))
    keras_3 = environment("tensorflow-2.22.0")
    with pytest.raises(InterpreterError, match="without tf-keras"):
        choose_original(keras_3, inspect(keras_3))


@pytest.mark.parametrize(
    ("script", "mode", "cause"),
    [
        (None, None, "was not found"),
        ("", 0o644, "is not executable"),
        ("not a program", 0o755, "could not be run"),
        ("#!/bin/sh\necho no such version >&2; exit 1", 0o755, "no such version"),
        ("#!/bin/sh\necho '[\"python\", [2, 7, 18], []]'", 0o755, "is Python 2.7"),
    ],
)
def test_what_is_no_usable_python_is_named(tmp_path, script, mode, cause):
    path = tmp_path / "python"
    if script is not None:
        path.write_text(script)
        path.chmod(mode)
    with pytest.raises(InterpreterError, match=f"{path} .*{cause}"):
        inspect(path)
