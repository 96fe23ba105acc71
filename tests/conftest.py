import compileall
import contextlib
import copy
import importlib.util
import os
import shutil
import sys

import pytest

import tfmigrate_rl
from tfmigrate_rl.model.verdicts import VerifierSettings
from tfmigrate_rl.verify.running.children import ChildPool
from tfmigrate_rl.verify.verifier import Verifier

os.environ["TFMIGRATE_DEBUG"] = "1"

NEEDS = {"tensorflow": "tensorflow", "rllib": "ray"}
COSTLY = (*NEEDS, "tf1", "tools", "slow")


def pytest_addoption(parser):
    parser.addoption("--exhaustive", action="store_true", help="also the tests marked exhaustive")


def pytest_sessionstart():
    # Under PYTHONDONTWRITEBYTECODE, each process that a test starts would compile the tool anew.
    compileall.compile_dir(tfmigrate_rl.__path__[0], quiet=1)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """A test is quick unless it has a marker that says what it costs."""
    for item in items:
        if "scripts" in item.fixturenames:  # it starts a fork server
            item.add_marker("slow")
        if not any(map(item.get_closest_marker, COSTLY)):
            item.add_marker("quick")
    if not config.getoption("--exhaustive"):
        items[:] = [item for item in items if not item.get_closest_marker("exhaustive")]
    # Files of quick tests go last, so that the workers finish together.
    costly = {item.path for item in items if not item.get_closest_marker("quick")}
    items.sort(key=lambda item: item.path not in costly)


def pytest_runtest_setup(item):
    for marker, package in NEEDS.items():
        if item.get_closest_marker(marker) and importlib.util.find_spec(package) is None:
            pytest.skip(f"{package} is not installed")


@pytest.fixture(scope="session")
def tf1_python():
    python = os.environ.get("TFMIGRATE_TF1_PYTHON")
    if not python:
        pytest.skip("no real TF 1.15: set TFMIGRATE_TF1_PYTHON to its interpreter")
    return python


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["TFMIGRATE_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def verifier_with():
    """Makes verifiers that share one pool, so that TensorFlow is imported once."""
    with ChildPool(2) as pool, contextlib.ExitStack() as stack:

        def make(**settings):
            settings = VerifierSettings(**{"python": sys.executable, "cache": False, **settings})
            return stack.enter_context(Verifier(settings, pool=pool))

        yield make


@pytest.fixture(scope="session")
def verifier(verifier_with):
    return verifier_with()


@pytest.fixture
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
