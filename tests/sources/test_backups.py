import re
from pathlib import Path

import pytest

from tests.commands import NATIVE, SPELLING, commit_all, git, run, texts
from tests.projects import write

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

EDITED = SPELLING + "# An afternoon's work.\n"


def rewrite():
    stderr = run("rewrite", "--no-verify", ".").stderr
    return stderr, dict(re.findall(r"warning: (.*\.py) (.*), so git could not", stderr))


def test_only_the_files_that_git_does_not_hold_are_named_and_copied():
    names = "clean.py", "staged.py", "é dited.py", "hidden.py"
    write(".", dict.fromkeys(names, SPELLING))
    commit_all()
    git("update-index", "--assume-unchanged", "hidden.py")
    write(".", dict.fromkeys([*names[1:], "sub/new.py", "announced.py"], EDITED))
    write(".", {"unchanged.py": NATIVE})
    git("add", "staged.py")
    git("add", "--intent-to-add", "announced.py")
    stderr, reasons = rewrite()
    assert reasons == {
        "announced.py": "has changes that are neither committed nor staged",
        "é dited.py": "has changes that are neither committed nor staged",
        "hidden.py": "is one whose changes git was told not to look for",
        "sub/new.py": "is not tracked by git",
    }
    folder = Path(re.search("is kept in (.*)", stderr)[1])
    copies = {
        path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*.py")
    }
    assert copies == dict.fromkeys(reasons, EDITED)
    assert stderr.rindex("warning") < stderr.index("wrote")


def test_a_committed_project_gets_no_warning():
    write(".", SPELLING)
    commit_all()
    assert "warning" not in rewrite()[0]
    assert texts() == {"model.py": NATIVE}


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({}, "is in no git repository"),
        ({".git": "junk"}, "is in a repository that git could not read"),
    ],
)
def test_without_a_working_repository_every_file_is_at_risk(files, reason):
    write(".", {"model.py": SPELLING, **files})
    assert "warning" not in run("diff", ".").stderr
    assert rewrite()[1] == {"model.py": reason}


def test_a_copy_that_cannot_be_made_is_said_to_be_missing(monkeypatch, tmp_path):
    write(".", SPELLING)
    monkeypatch.setenv("TFMIGRATE_CACHE_DIR", str(tmp_path / "model.py"))
    assert "no copy could be kept" in rewrite()[0]
