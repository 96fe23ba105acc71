"""The tool as a team gets it: from a wheel, from git, and through pre-commit.

Each install is real and is made from a copy of the checkout. Only the dependencies are borrowed
from this environment, since TensorFlow takes minutes to install.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib import metadata
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from tests.commands import (
    NATIVE,
    PAIR,
    SCOPED,
    SPELLING,
    commit_all,
    documented,
    git,
    notebook,
    run,
    texts,
)
from tests.projects import REPOSITORY, write

pytestmark = [pytest.mark.tools, pytest.mark.usefixtures("in_an_empty_folder")]
DEPENDENCIES = sysconfig.get_path("purelib")
HEAVY = ("tensorflow", "tf-keras", "tf-slim")
TOP_FILES = "pyproject.toml README.md .pre-commit-hooks.yaml .gitignore action.yml"
LIGHT = "requirements-check.txt"


def light_requirements():
    return re.findall(r"^\w.*", (REPOSITORY / LIGHT).read_text(), re.MULTILINE)


@pytest.fixture(scope="module")
def light(tmp_path_factory):
    """A folder for PYTHONPATH with those packages alone, and the means to build."""
    folder = tmp_path_factory.mktemp("light")
    for name in (*(Requirement(each).name for each in light_requirements()), "setuptools"):
        for top in {path.parts[0] for path in metadata.files(name)} - {"..", "__pycache__"}:
            (folder / top).symlink_to(Path(DEPENDENCIES, top))
    return folder


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    skipped = shutil.ignore_patterns("__pycache__")
    shutil.copytree(REPOSITORY / "tfmigrate_rl", folder / "tfmigrate_rl", ignore=skipped)
    for name in (*TOP_FILES.split(), LIGHT):
        shutil.copy(REPOSITORY / name, folder)
    commit_all(folder)
    return folder


@pytest.fixture(autouse=True)
def nothing_but_the_install(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_NO_DEPS", "1")
    # pip reads these two the other way round: they turn the steps off.
    monkeypatch.setenv("PIP_NO_BUILD_ISOLATION", "0")
    monkeypatch.setenv("PIP_NO_COMPILE", "0")


def call(*words, code=0):
    done = subprocess.run(words, capture_output=True, text=True, timeout=600)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def package_files(folder):
    files = (path for path in (folder / "tfmigrate_rl").rglob("*") if path.is_file())
    return {p.relative_to(folder): p.read_bytes() for p in files if p.suffix != ".pyc"}


def installed(clone, home, *, as_wheel):
    venv.create(home, symlinks=True)
    (site,) = home.glob("lib/*/site-packages")
    (site / "borrowed.pth").write_text(DEPENDENCIES)
    pip = home / "bin" / "python", "-m", "pip"
    wanted = f"git+{clone.as_uri()}"
    if as_wheel:
        call(*pip, "wheel", "--wheel-dir", home, clone)
        (wanted,) = home.glob("*.whl")
    call(*pip, "install", "--ignore-installed", wanted)
    assert package_files(site) == package_files(clone)
    return home / "bin" / "tfmigrate-rl"


def test_installed_from_git_it_rewrites(clone, tmp_path_factory):
    tool = installed(clone, tmp_path_factory.mktemp("environment"), as_wheel=False)
    write(".", SPELLING)
    call(tool, "rewrite", ".", "--no-verify")
    assert texts() == {"model.py": NATIVE}


@pytest.mark.tensorflow
@pytest.mark.parametrize("as_wheel", [True, pytest.param(False, marks=pytest.mark.exhaustive)])
def test_installed_it_verifies_and_rewrites(clone, tmp_path_factory, as_wheel):
    tool = installed(clone, tmp_path_factory.mktemp("environment"), as_wheel=as_wheel)
    write(".", SCOPED)
    assert "model.py: equivalent" in call(tool, "rewrite", ".", "--no-cache", "--html", "r.html")
    assert "variable_scope" not in texts()["model.py"] and "<svg" in Path("r.html").read_text()


def test_the_documented_hook_stops_a_commit_of_new_tf1_code(
    clone, light, monkeypatch, tmp_path_factory
):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path_factory.mktemp("hooks")))
    monkeypatch.setenv("PYTHONPATH", str(light))
    monkeypatch.delenv("PIP_NO_DEPS")  # with no index, the hook fails if it asks for TensorFlow
    hooks = documented("pre-commit", "yaml").replace("../tfmigrate-rl", str(clone))
    table = '[tool.tfmigrate-rl]\nbaseline = "known.json"\nexclude = ["old/"]\n'
    write(".", PAIR | {".pre-commit-config.yaml": hooks, "pyproject.toml": table})
    run("check", ".", "--update-baseline")
    commit_all()
    pre_commit = sys.executable, "-m", "pre_commit", "run"

    write(
        ".", {"layers.py": "# Moved.\n" + PAIR["layers.py"], "old/a.py": SPELLING, "b.py": NATIVE}
    )
    git("add", ".")
    assert "Passed" in call(*pre_commit)

    grown = PAIR["layers.py"].replace("    return", "    x = tf.layers.dense(x, 8)\n    return")
    write(".", {"layers.py": grown, "plots.ipynb": notebook(SPELLING)})
    git("add", ".")
    findings = [line for line in call(*pre_commit, code=1).splitlines() if " TFM" in line]
    assert [line.partition(":")[0] for line in findings] == ["layers.py", "plots.ipynb"]
    assert "agent.py:7" in findings[0]


def test_the_light_requirements_are_complete_without_tensorflow():
    light = {each.name: each for each in map(Requirement, light_requirements())}
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    direct = {each for each in map(Requirement, project["dependencies"]) if each.name not in HEAVY}
    assert direct <= {*light.values()} and light.keys().isdisjoint(HEAVY)
    further = (Requirement(each) for name in light for each in metadata.requires(name) or ())
    needed = (each for each in further if not each.marker or each.marker.evaluate({"extra": ""}))
    assert {each.name.lower() for each in needed} <= light.keys()


def test_the_documented_workflow_passes_actionlint(program, clone):
    workflow = documented("GitHub Actions", "yaml").replace("OWNER/tfmigrate-rl@main", "./action")
    bad = workflow.replace("arguments:", "flags:")
    write(".", {".github/workflows/good.yml": workflow, "bad.yml": bad})
    write(".", {"action/action.yml": (clone / "action.yml").read_text()})
    commit_all()
    call(program("actionlint"), ".github/workflows/good.yml")
    assert 'input "flags" is not defined' in call(program("actionlint"), "bad.yml", code=1)


@pytest.mark.exhaustive
def test_the_action_runs_as_the_documented_workflow_calls_it(clone, light, monkeypatch):
    steps = yaml.safe_load(documented("GitHub Actions", "yaml"))["jobs"]["check"]["steps"]
    script = yaml.safe_load((clone / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    given = {"PYTHON": sys.executable, "PATHS": "a b.py\n-c.py\n", "PYTHONPATH": light}
    given |= {"GITHUB_ACTION_PATH": clone, "RUNNER_TEMP": clone.parent}
    for name, value in (given | {"ARGUMENTS": steps[1]["with"]["arguments"]}).items():
        monkeypatch.setenv(name, str(value))
    write(".", dict.fromkeys(["a b.py", "-c.py", "other.py"], SPELLING))
    printed = call("bash", "-eo", "pipefail", "-c", script, code=1)
    assert re.findall("::error file=(.*?),", printed) == ["-c.py", "a b.py"]
    assert os.path.exists(steps[-1]["with"]["path"])
