import copy
import os
import shutil

import pytest


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("VIRTUAL_ENV", "NO_COLOR", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def shared_pool(verifier, monkeypatch):
    """Lends the session's pool to the commands, so that they need not import TensorFlow anew."""
    pool = copy.copy(verifier._machines.pool)
    pool.close = lambda: None
    monkeypatch.setattr("tfmigrate_rl.verify.verifier.ChildPool", lambda jobs: pool)
    return pool


@pytest.fixture(scope="session")
def program():
    """Finds a program that pip cannot install. Only a developer's run may go without it."""

    def find(*names):
        found = next(filter(None, map(shutil.which, names)), None)
        if found is None:
            stop = pytest.fail if os.environ.get("CI") else pytest.skip
            stop(f"{names[0]} is not on PATH")
        return found

    return find
