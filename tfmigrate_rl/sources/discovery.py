"""Find the files that the user named, and the project around them."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from tfmigrate_rl.sources import git
from tfmigrate_rl.sources.experiment_files import YAML_SUFFIXES, is_yaml, may_be_experiment
from tfmigrate_rl.sources.source import SUFFIXES, SourceError

_WANTED = (*SUFFIXES, *YAML_SUFFIXES)
_PROJECT_MARKERS = (".git", "pyproject.toml", "setup.py")
_SKIPPED_FOLDERS = frozenset({"__pycache__", "node_modules", "site-packages"})
# The virtualenv of TF1's time wrote no pyvenv.cfg.
_ENVIRONMENT_MARKERS = (
    "pyvenv.cfg",
    "conda-meta",
    "bin/activate_this.py",
    "Scripts/activate_this.py",
)


def python_files(path: Path, errors: list[SourceError]) -> Iterator[Path]:
    """`path` itself if it is a file, else the Python files below it. Links are resolved."""
    return (resolved(each) for each in entries(path, errors) if not is_yaml(each))


def resolved(entry: Path) -> Path:
    """For what `entries` gives, in which only the last step can be a link."""
    return Path(os.path.realpath(entry)) if os.path.islink(entry) else entry


def entries(path: Path, errors: list[SourceError]) -> Iterator[Path]:
    """With RLlib's YAML files. Passes over hidden folders, environments and what git ignores."""
    if not path.is_dir():
        yield path.resolve()
        return

    def unreadable(error: OSError) -> None:
        errors.append(SourceError(Path(error.filename), f"cannot be listed: {error.strerror}"))

    start = path.resolve()
    gitignore = _Gitignore(start)
    for name, folders, files in os.walk(start, onerror=unreadable):
        folder = Path(name)
        hidden = gitignore.hidden_in(folder)
        kept = (each for each in folders if folder / each not in hidden)
        folders[:] = sorted(each for each in kept if not _is_skipped(name, each))
        files = [each for each in files if each.endswith(_WANTED) and not each.startswith(".")]
        found = (folder / each for each in sorted(files) if folder / each not in hidden)
        yield from (each for each in found if not is_yaml(each) or may_be_experiment(each))


class _Gitignore:
    """Asks git once for each tree that a .gitignore governs, and not at all where there is none."""

    def __init__(self, start: Path) -> None:
        self._hidden: dict[Path, set[Path]] = {}
        top = git.repository(start) or project_folder(start)
        above = (folder for folder in start.parents if folder.is_relative_to(top))
        if any(os.path.exists(folder / ".gitignore") for folder in above):
            self._hidden[start.parent] = git.ignored(start, top)

    def hidden_in(self, folder: Path) -> set[Path]:
        """Call it for a folder before any of the folders below it."""
        if folder.parent in self._hidden and not os.path.exists(folder / ".git"):
            self._hidden[folder] = self._hidden[folder.parent]
        elif os.path.exists(folder / ".gitignore"):
            self._hidden[folder] = git.ignored(folder, git.repository(folder) or folder)
        return self._hidden.get(folder, set())


def project_folder(path: Path) -> Path:
    """The folder that holds every file which could import `path`, or be imported by it."""
    path = path.resolve()
    start = path if path.is_dir() else path.parent
    for folder in (start, *start.parents):
        if folder.name in _SKIPPED_FOLDERS or folder in (Path.home(), folder.parent):
            break
        if any((folder / marker).exists() for marker in _PROJECT_MARKERS):
            return folder
    while (start / "__init__.py").exists() and (start.parent / "__init__.py").exists():
        start = start.parent
    return start


def package_root(path: Path) -> Path:
    """The folder that must be on `sys.path` for the file to be imported with its package."""
    folder = path.parent
    while (folder / "__init__.py").exists() and folder.name.isidentifier():
        folder = folder.parent
    return folder


def common_folder(folders: Iterable[Path]) -> Path:
    return Path(os.path.commonpath(list(folders)))


def _is_skipped(parent: str, name: str) -> bool:
    return (
        name.startswith(".")
        or name in _SKIPPED_FOLDERS
        or any(os.path.exists(f"{parent}/{name}/{marker}") for marker in _ENVIRONMENT_MARKERS)
    )
