import pytest

from tests.isolation.scripts import open_scripts


@pytest.fixture(scope="package")
def scripts():
    with open_scripts() as opened:
        yield opened
