"""What git knows about files. Where git is absent or fails, it knows nothing."""

import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

# A hook sets these for its own repository, which need not be the one that is asked about.
_OF_ONE_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_SECONDS = 60


def repository(folder: Path) -> Path | None:
    return next((f for f in (folder, *folder.parents) if os.path.exists(f / ".git")), None)


def ignored(folder: Path, top: Path) -> set[Path]:
    """What the .gitignore files from `top` down hide in `folder`, unless they hide it whole.

    `top` need not be a repository. If it is one, its tracked files are never hidden.
    """
    with tempfile.TemporaryDirectory(prefix="tfmigrate-") as empty:
        place: tuple[str, ...] = ()
        if repository(top) != top:
            _git(top, "init", "--quiet", "--bare", "--template=", empty)
            place = (f"--git-dir={empty}", f"--work-tree={top}")
        question = "check-ignore", "--no-index", f"./{folder.name}"
        if folder != top and _git(folder.parent, *place, *question) is not None:
            return ignored(folder, folder)
        flags = "--others", "--ignored", "--directory", "--exclude-per-directory=.gitignore"
        return {folder / name for name in _git(folder, *place, "ls-files", "-z", *flags) or ()}


def unrecoverable(files: Iterable[Path]) -> dict[Path, str]:
    """The files whose present content git does not hold, each with the reason."""
    by_repository = defaultdict(list)
    for path in files:
        by_repository[repository(path.parent)].append(path)
    found: dict[Path, str] = {}
    for root, paths in by_repository.items():
        if root is None:
            found |= dict.fromkeys(paths, "is in no git repository")
        elif (entries := _git(root, "ls-files", "-z", "-v", "--cached", "--modified")) is None:
            found |= dict.fromkeys(paths, "is in a repository that git could not read")
        else:
            found |= _unsaved(root, paths, entries)
    return found


def _unsaved(root: Path, paths: list[Path], entries: list[str]) -> dict[Path, str]:
    tags = defaultdict(set)
    for entry in entries:
        tags[entry[2:]].add(entry[0])
    found = {}
    for path in paths:
        own = tags[path.relative_to(root).as_posix()]
        if not own:
            found[path] = "is not tracked by git"
        elif own & {"C", "M"}:
            found[path] = "has changes that are neither committed nor staged"
        elif own != {"H"}:
            found[path] = "is one whose changes git was told not to look for"
    return found


def _git(folder: Path, *words: str) -> list[str] | None:
    """The entries that it prints with `-z`, or None if it does not exit with 0."""
    environment = {k: v for k, v in os.environ.items() if k not in _OF_ONE_REPOSITORY}
    command = ["git", "-c", "core.fsmonitor=false", *words]
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=_SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return os.fsdecode(done.stdout).split("\0")[:-1]
