"""What is said before anything runs: the missing imports, and a TF 1.x that could be used."""

import sys

import pytest

from tests.verify.running.scripts import write
from tfmigrate_rl import api
from tfmigrate_rl.verify.running import tf1_environments

MODEL = """
    import os, sys, numpy, tensorflow as tf
    import absent_game.levels, installed_game, helpers
    try:
        import absent_optional
    except ImportError:
        import absent_fallback
    if sys.version_info[0] == 2:
        import absent_on_python_3

    def f(x):
        from absent_plots import show
        return tf.log(x)
"""
PROJECT = {"model.py": MODEL, "helpers.py": "import absent_tool", "unrun.py": "import absent_too"}
# Nothing is run, and the survey is made all the same.
NO_TIME = {"time_budget": 1e-6, "no_cache": True}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("PYENV_ROOT", "CONDA_PREFIX", "CONDA_EXE", "CONDA_ENVS_PATH", "MAMBA_ROOT_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))


def environment(prefix, tensorflow="1.15.5", python="3.7"):
    """Its metadata only, and an interpreter that would fail if it were run."""
    metadata = f"lib/python{python}/site-packages/tensorflow_gpu-{tensorflow}.dist-info/METADATA"
    write(prefix, {metadata: "", "bin/python": "", "pyvenv.cfg": ""})
    (prefix / "bin/python").chmod(0o755)
    return prefix / "bin/python"


@pytest.mark.tensorflow
def test_missing_imports_are_listed_once_and_none_is_imported(tmp_path, monkeypatch):
    site = write(tmp_path / "site", {"installed_game.py": "raise SystemExit(1)"})
    monkeypatch.setenv("PYTHONPATH", str(site))
    project = write(tmp_path / "project", PROJECT)
    for warnings in (
        api.diff(project, api.Options(**NO_TIME), verify=True).warnings,
        api.verify(project, project, api.Options(**NO_TIME)).warnings,
    ):
        missing, _ = warnings
        assert "stood in for: absent_game, absent_plots, absent_tool. Installing" in missing


@pytest.mark.parametrize(
    "place",
    [
        ".pyenv/versions/3.7.17",
        ".pyenv/versions/3.7.17/envs/old",
        "miniconda3/envs/old",
        ".conda/envs/old",
        "listed/by conda",
        "project/.venv",
        "project/.tox/py37",
    ],
)
def test_a_tf1_environment_is_found(tmp_path, place):
    write(tmp_path, {".conda/environments.txt": f"/absent\n\n{tmp_path}/listed/by conda\n"})
    for tensorflow, python in (("2.4.0", "3.8"), ("1.4.0", "3.6"), ("1.15.5", "3.5")):
        environment(tmp_path / ".pyenv/versions" / python, tensorflow, python)
    assert tf1_environments.offer([tmp_path / "project"]) is None
    python = environment(tmp_path / place)
    given = f"'{python}'" if " " in place else python
    assert tf1_environments.offer([tmp_path / "project"]).endswith(f"--baseline-python {given}")


@pytest.mark.tensorflow
def test_it_is_only_offered_and_only_if_no_baseline_is_named(tmp_path):
    project = write(tmp_path / "project", PROJECT)
    python = environment(tmp_path / ".pyenv/versions/old")
    result = api.diff(project, api.Options(**NO_TIME), verify=True)
    assert sum(str(python) in warning for warning in result.warnings) == 1
    assert result.outcomes[project / "model.py"].baseline.startswith("compat.v1")
    named = api.Options(baseline_python=sys.executable, **NO_TIME)
    assert str(python) not in str(api.diff(project, named, verify=True).warnings)
