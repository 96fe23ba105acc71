import pytest

from tests.verify.running.scripts import open_scripts


@pytest.fixture(scope="module")
def scripts():
    with open_scripts() as opened:
        yield opened
