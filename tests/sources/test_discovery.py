from pathlib import Path

import pytest

from tests.commands import commit_all, git
from tests.projects import write
from tfmigrate_rl.sources.discovery import python_files

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

NAMES = [
    "a.py",
    "gen_a.py",
    "build/b.py",
    "build/keep.py",
    "src/build/c.py",
    "src/gen_b.py",
    "src/gen_keep.py",
    "src/deep/d.py",
    "src/é x.py",
]


def listed(path="."):
    return sorted(f.relative_to(Path.cwd()).as_posix() for f in python_files(Path(path), []))


@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        ("build/", ""),
        ("/build", "deep"),
        ("gen_*\n# a.py", "!gen_keep.py"),
        ("build/\n!build/keep.py", ""),
        ("build/*\n!build/keep.py", "/*.py"),
        ("*\n!*/\n!a.py", "!d.py"),
        ("src/**", "!gen_b.py"),
        ("*/\n!src/", ""),
        ("src/**/d.py\né x.py", ""),
        ("\ufeffbuild\r\ngen_a.py  \r\n", ""),
        ("[z-a]\n!\nbuild", ""),
    ],
)
def test_the_files_are_those_that_git_does_not_ignore(outer, inner):
    write(".", dict.fromkeys(NAMES, ""))
    Path(".gitignore").write_bytes(outer.encode())
    Path("src/.gitignore").write_bytes(inner.encode())
    without_git = listed()
    git("init")
    flags = "--others", "--exclude-per-directory=.gitignore", "-z"
    expected = sorted(git("ls-files", *flags, "*.py").split("\0")[:-1])
    assert listed() == without_git == expected != sorted(NAMES)
    assert listed("src") == [name for name in expected if name.startswith("src/")]


def test_a_tracked_file_is_never_ignored():
    write(".", {"lib/nets/a.py": ""})
    commit_all()
    write(".", {".gitignore": "lib/", "lib/nets/new.py": "", "lib/other/b.py": ""})
    assert listed() == ["lib/nets/a.py"]


def test_what_is_named_is_read_although_it_is_ignored():
    write(".", {".gitignore": "scratch/", "scratch/deep/a.py": ""})
    git("init")
    assert listed() == []
    assert listed("scratch") == listed("scratch/deep") == listed("scratch/deep/a.py") != []


@pytest.mark.parametrize("is_repository", [False, True])
def test_a_folder_that_is_named_although_ignored_keeps_its_own_rules(is_repository):
    files = {"scratch/.gitignore": "b.py", "scratch/a.py": "", "scratch/b.py": ""}
    write(".", {"setup.py": "", ".gitignore": "scratch/\na.py", **files})
    if is_repository:
        git("init")
    assert listed("scratch") == ["scratch/a.py"]


def test_a_folder_outside_git_follows_its_project_and_no_repository_is_left_behind():
    write(".", {"setup.py": "", ".gitignore": "gen_*", "src/a.py": "", "src/gen_a.py": ""})
    before = sorted(Path().rglob("*"))
    assert listed("src") == ["src/a.py"]
    assert sorted(Path().rglob("*")) == before


def test_without_git_nothing_is_hidden(monkeypatch):
    write(".", {".gitignore": "a.py", "a.py": ""})
    monkeypatch.setenv("PATH", "")
    assert listed() == ["a.py"]


def test_a_nested_repository_has_its_own_rules():
    write(".", {".gitignore": "gen_*", "inner/gen_a.py": "", "gen_b.py": ""})
    git("init", "inner")
    assert listed() == ["inner/gen_a.py"]


@pytest.mark.parametrize("marker", ["pyvenv.cfg", "conda-meta/history", "bin/activate_this.py"])
def test_a_virtual_environment_is_skipped_whatever_its_name(marker):
    write(".", {"env/cartpole.py": "", "py36/lib/os.py": "", f"py36/{marker}": ""})
    assert listed() == ["env/cartpole.py"]
