import importlib.util
import os

import pytest

os.environ["TFMIGRATE_DEBUG"] = "1"

NEEDS = {"tensorflow": "tensorflow", "rllib": "ray"}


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
