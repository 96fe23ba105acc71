"""Find the files that the user named, and the project around them."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from tfmigrate_rl.sources import git
from tfmigrate_rl.sources.gitignore import Gitignore
from tfmigrate_rl.sources.source import SUFFIXES, SourceError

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
    return map(resolved, entries(path, errors))


def resolved(entry: Path) -> Path:
    """For what `entries` gives, in which only the last step can be a link."""
    return Path(os.path.realpath(entry)) if os.path.islink(entry) else entry


def entries(path: Path, errors: list[SourceError]) -> Iterator[Path]:
    """Passes over hidden folders, virtual environments and what .gitignore names."""
    if not path.is_dir():
        yield path.resolve()
        return

    def unreadable(error: OSError) -> None:
        errors.append(SourceError(Path(error.filename), f"cannot be listed: {error.strerror}"))

    start = path.resolve()
    gitignore = Gitignore(start, git.repository(start) or project_folder(start))
    for folder, folders, files in os.walk(start, onerror=unreadable):
        kept = [name for name in folders if not _is_skipped(folder, name)]
        files = [name for name in files if name.endswith(SUFFIXES) and not name.startswith(".")]
        hidden = gitignore.hidden(Path(folder), kept, files)
        folders[:] = sorted(set(kept) - hidden)
        yield from (Path(folder, name) for name in sorted(set(files) - hidden))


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
