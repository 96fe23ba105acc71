"""What git knows about files. Where git is absent or fails, it knows nothing."""

import os
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

# A hook sets these for its own repository, which need not be the one that is asked about.
_OF_ONE_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_SECONDS = 60


def repository(folder: Path) -> Path | None:
    return next((f for f in (folder, *folder.parents) if os.path.exists(f / ".git")), None)


def tracked_below(folder: Path) -> set[Path]:
    """The tracked files, and the folders that lead to them."""
    names = {name.rstrip("/") for name in _list_files(folder) or ()}
    fresh = names
    while fresh := {name.rpartition("/")[0] for name in fresh} - names:
        names |= fresh
    return {folder / name for name in names}


def unrecoverable(files: Iterable[Path]) -> dict[Path, str]:
    """The files whose present content git does not hold, each with the reason."""
    by_repository = defaultdict(list)
    for path in files:
        by_repository[repository(path.parent)].append(path)
    found: dict[Path, str] = {}
    for root, paths in by_repository.items():
        if root is None:
            found |= dict.fromkeys(paths, "is in no git repository")
        elif (entries := _list_files(root, "-v", "--cached", "--modified")) is None:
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


def _list_files(folder: Path, *flags: str) -> list[str] | None:
    environment = {k: v for k, v in os.environ.items() if k not in _OF_ONE_REPOSITORY}
    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", *flags]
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
