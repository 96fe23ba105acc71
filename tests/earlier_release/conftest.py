import shutil
from pathlib import Path

import pytest


@pytest.fixture
def data(tmp_path):
    """A copy of what the earlier release wrote."""
    return shutil.copytree(Path(__file__).with_name("data"), tmp_path / "data").resolve()
