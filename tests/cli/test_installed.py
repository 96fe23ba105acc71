"""The tool as a team gets it: from a wheel, from git, and through pre-commit.

Each install is real and is made from a copy of the checkout. Only the dependencies are borrowed
from this environment, since TensorFlow takes minutes to install.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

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


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    skipped = shutil.ignore_patterns("__pycache__")
    shutil.copytree(REPOSITORY / "tfmigrate_rl", folder / "tfmigrate_rl", ignore=skipped)
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml", ".gitignore"):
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
    # It holds the same bytes as the wheel, so to verify here too would show nothing more.
    tool = installed(clone, tmp_path_factory.mktemp("environment"), as_wheel=False)
    write(".", SPELLING)
    call(tool, "rewrite", ".", "--no-verify")
    assert texts() == {"model.py": NATIVE}


@pytest.mark.tensorflow
def test_installed_from_a_wheel_it_verifies_and_rewrites(clone, tmp_path_factory):
    tool = installed(clone, tmp_path_factory.mktemp("environment"), as_wheel=True)
    write(".", SCOPED)
    assert "model.py: equivalent" in call(tool, "rewrite", ".", "--no-cache", "--html", "r.html")
    assert "variable_scope" not in texts()["model.py"] and "<svg" in Path("r.html").read_text()


def test_the_documented_hook_stops_a_commit_of_new_tf1_code(clone, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path_factory.mktemp("hooks")))
    monkeypatch.setenv("PYTHONPATH", DEPENDENCIES)
    monkeypatch.setenv("PIP_IGNORE_INSTALLED", "1")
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


def test_the_documented_workflow_passes_actionlint_and_its_command_runs(program):
    workflow = documented("GitHub Actions", "yaml")
    write(
        ".", {"good.yml": workflow, "bad.yml": workflow.replace("vars.", "var."), "a.py": SPELLING}
    )
    call(program("actionlint"), "good.yml")
    assert "undefined variable" in call(program("actionlint"), "bad.yml", code=1)
    words = workflow.partition("- run: tfmigrate-rl ")[2].partition("\n")[0].split()
    assert run(*words).stdout.startswith("::error file=a.py,line=5,")
    assert os.path.exists(workflow.rpartition("path: ")[2].strip())
