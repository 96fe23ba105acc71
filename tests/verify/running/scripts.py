"""Runs a piece of Python as a job of the real pool, for tests of the pool and tests that use it."""

import contextlib
import json
import shutil
import sys
import tempfile
import textwrap
from pathlib import Path
from unittest import mock

from tfmigrate_rl.verify.running import forkserver
from tfmigrate_rl.verify.running.children import ChildPool
from tfmigrate_rl.verify.running.interpreters import inspect
from tfmigrate_rl.verify.running.staging import StagedTree

HANDLER = """
import json, os

def run(job, out_dir):
    names = {"__name__": "script", "given": job["given"]}
    exec(job["code"], names)
    with open(os.path.join(out_dir, "result.json"), "w") as file:
        json.dump(names.get("result"), file)
"""


class Scripts:
    def __init__(self, pool, probe, empty):
        self.pool, self.probe, self.empty = pool, probe, empty

    def run(self, code, *, tree=None, python=sys.executable, given=None, preload=(), **options):
        job = {"code": textwrap.dedent(code), "given": given}
        tree = tree or self.empty
        return self.pool.run(inspect(python), tree, "snippet", job, preload=preload, **options)

    def result(self, code, **options):
        """What the code leaves in its variable `result`."""
        done = self.run(code, **options)
        assert done.fault is None, f"{done.fault}\n{done.stderr[-3000:]}"
        return json.loads((done.out_dir / "result.json").read_text())


@contextlib.contextmanager
def open_scripts(workers=2):
    with tempfile.TemporaryDirectory() as folder:
        probe = Path(shutil.copytree(forkserver.PROBE, Path(folder, "probe")))
        (probe / "jobs" / "snippet.py").write_text(HANDLER)
        Path(folder, "empty").mkdir()
        with (
            mock.patch.object(forkserver, "PROBE", probe),
            ChildPool(workers) as pool,
            StagedTree(Path(folder, "empty")) as empty,
        ):
            yield Scripts(pool, probe, empty)


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(textwrap.dedent(content))
    return root
