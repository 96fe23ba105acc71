import pytest

from tests.projects import write


@pytest.fixture
def compare(tmp_path, verifier):
    """Verifies a pair of projects, each given as `tests.projects.write` takes one."""

    def run(old, new, verifier=verifier):
        return verifier.trees(write(tmp_path / "old", old), write(tmp_path / "new", new))

    return run
