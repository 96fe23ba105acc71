import pytest

from tests.projects import migrate, write
from tfmigrate_rl.model.verdicts import Candidate


@pytest.fixture
def compare(tmp_path, verifier):
    """Verifies a pair of projects, each given as `tests.projects.write` takes one."""

    def run(old, new, verifier=verifier):
        return verifier.trees(write(tmp_path / "old", old), write(tmp_path / "new", new))

    return run


@pytest.fixture
def judge(tmp_path, verifier):
    """Verifies the tool's own rewrite of a project, with one piece of its text replaced."""

    def run(files, mistake=None, verifier=verifier, faithful=True):
        texts = migrate(tmp_path, files, faithful=faithful).files
        if mistake:
            assert mistake[0] in texts["model.py"]
            texts["model.py"] = texts["model.py"].replace(*mistake)
        contents = {tmp_path / name: text.encode() for name, text in texts.items()}
        return verifier.changes([Candidate(tmp_path, contents)])[0]

    return run
