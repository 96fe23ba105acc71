"""Which files the .gitignore files hide from a walk down one folder."""

import os
from itertools import pairwise
from pathlib import Path

from tfmigrate_rl.sources import git
from tfmigrate_rl.sources.patterns import Patterns

Layers = tuple[Patterns, ...]
"""The .gitignore files in force in a folder, innermost first."""


class Gitignore:
    def __init__(self, start: Path, top: Path) -> None:
        """The .gitignore files from `top` down apply, unless they hide `start` itself."""
        self._layers: dict[Path, Layers] = {}
        self._tracked: dict[Path | None, set[Path]] = {}
        self._matched: set[Path] = set()
        self._above: Layers = ()
        steps = [folder for folder in (start, *start.parents) if folder.is_relative_to(top)][::-1]
        for folder, below in pairwise(steps):
            self._above = _with_own(folder, self._above)
            if _is_matched(self._above, below, is_folder=True):
                self._above = ()

    def hidden(self, folder: Path, folders: list[str], files: list[str]) -> set[str]:
        """The names to pass over. Call it for a folder before any of the folders below it."""
        is_repository = os.path.exists(folder / ".git")
        outer = () if is_repository else self._layers.get(folder.parent, self._above)
        layers = self._layers[folder] = _with_own(folder, outer)
        if folder in self._matched and not is_repository:
            matched = [*folders, *files]
        elif layers:
            matched = [n for n in folders if _is_matched(layers, folder / n, is_folder=True)]
            matched += [n for n in files if _is_matched(layers, folder / n, is_folder=False)]
        else:
            return set()
        self._matched.update(folder / name for name in matched)
        # Git ignores no tracked file, and `lib/`, `env/` and `models/` are often both.
        return {name for name in matched if not self._is_tracked(folder / name)}

    def _is_tracked(self, path: Path) -> bool:
        root = git.repository(path.parent)
        if root not in self._tracked:
            self._tracked[root] = git.tracked_below(root) if root else set()
        return path in self._tracked[root]


def _with_own(folder: Path, outer: Layers) -> Layers:
    own = Patterns.of_gitignore(folder)
    return (own, *outer) if own else outer


def _is_matched(layers: Layers, path: Path, *, is_folder: bool) -> bool:
    answers = (patterns.judge(path, is_folder=is_folder) for patterns in layers)
    return next((answer for answer in answers if answer is not None), False)
