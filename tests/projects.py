"""Write small projects to disk and migrate them in this process."""

import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
import warnings
from dataclasses import dataclass
from pathlib import Path

from tfmigrate_rl.engine import planner
from tfmigrate_rl.model.changes import Plan
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.rules import RULES

REPOSITORY = Path(__file__).parent.parent


def clean(text):
    return textwrap.dedent(text).lstrip("\n")


def write(folder, files):
    """`files` maps relative paths to indented source; a plain string is `model.py`."""
    for name, text in ({"model.py": files} if isinstance(files, str) else files).items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(clean(text), encoding="utf-8")
    return Path(folder)


@dataclass
class Migrated:
    plan: Plan
    files: dict
    """Relative path to new text, for changed and added files only."""

    @property
    def text(self):
        return self.files["model.py"]

    @property
    def refusals(self):
        return {finding.refusal.name for finding in self.plan.findings if finding.refusal}

    def written_to(self, folder):
        for name, text in self.files.items():
            (folder / name).write_bytes(text.encode())
        return folder


def migrate(
    folder,
    files=None,
    *,
    rules=RULES,
    ray=None,
    paths=None,
    in_place=False,
    unsettled_because=None,
    faithful=True,
    **target,
):
    """Plan the rewrite, and check that its output parses and that a second run has nothing to do.

    A rewrite that is known not to settle must say why, in `unsettled_because`. The plain form is
    tried only with `faithful=False`: it would take most samples away from the rule under test.
    """
    target = Target(ray, faithful=faithful, **target)

    def plan_in(root):
        plan = planner.plan([root / path for path in paths or ["."]], target, rules)
        assert not plan.errors, plan.errors
        contents = plan.files(plan.changes).items()
        return Migrated(plan, {p.relative_to(root).as_posix(): raw.decode() for p, raw in contents})

    folder = write(folder, files or {}).resolve()
    first = plan_in(folder)
    for name, text in first.files.items():
        if name.endswith(".py"):
            with warnings.catch_warnings(action="ignore"):  # those of the sample's own code
                compile(text.encode(), name, "exec")
    if first.files and not unsettled_because:
        with tempfile.TemporaryDirectory() as scratch:
            copy = shutil.copytree(folder, Path(scratch, folder.name)).resolve()
            second = plan_in(first.written_to(copy))
        assert second.files == {}, f"a second run changes {second.files}"
        assert first.refusals or not second.plan.findings, second.plan.findings
    if in_place:
        first.written_to(folder)
    return first


def run_python(folder, code, *, python=sys.executable, env=None):
    """Run `code` with `folder` as working directory and on the path, and return what it prints."""
    environment = {**os.environ, "TF_CPP_MIN_LOG_LEVEL": "3", "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(
        [python, "-c", clean(code)],
        cwd=folder,
        env=environment | (env or {}),
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout
