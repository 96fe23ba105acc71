"""The files of a run, and the codes that are wanted in each."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tfmigrate_rl.settings.codes import ALL_CODES, expand
from tfmigrate_rl.settings.pyproject import Config, ConfigError, Configs
from tfmigrate_rl.sources.discovery import entries, project_folder, resolved
from tfmigrate_rl.sources.source import SourceError

_Matcher = Callable[[Path], bool]


@dataclass(frozen=True)
class _Wishes:
    ignored: frozenset[str]
    excluded: _Matcher | None


class Selection:
    """Each file follows its nearest configuration. `select` replaces that, and the rest add."""

    def __init__(
        self,
        paths: Sequence[Path],
        select: Sequence[str] = (),
        ignore: Sequence[str] = (),
        exclude: Sequence[str] = (),
    ) -> None:
        self._configs = Configs()
        self._wishes: dict[Path | None, _Wishes] = {}
        self._select, self._ignore = _codes("--select", select), _codes("--ignore", ignore)
        self._folders = {p if p.is_dir() else p.parent for p in map(Path.resolve, paths)}
        exclude = [part for each in exclude for part in (each, *each.split(","))]
        anchors = {Path.cwd(), *(f for f in self._folders if not f.is_relative_to(Path.cwd()))}
        self._patterns = [_patterns("--exclude", each, exclude) for each in anchors if exclude]
        # `./vendor`, `../vendor` and `$PWD/vendor` are no patterns, but mean one thing.
        self._places = [Path(os.path.realpath(each)) for each in exclude if each]
        self.errors: list[SourceError] = []
        self.files: set[Path] = set()
        """Those under the paths given, less the excluded."""
        self.paths = [each for path in paths for each in self._narrowed(path)]
        """What to plan."""

    def config_of(self, path: Path) -> Config:
        return self._configs.at(path.parent)

    def configs(self) -> list[Config]:
        """All that govern a path given or one of the files."""
        folders = {*self._folders, *(path.parent for path in self.files)}
        found = {config.path: config for config in map(self._configs.at, folders) if config.path}
        return [found[path] for path in sorted(found)]

    def ignored_in(self, path: Path) -> frozenset[str]:
        return self._wishes_at(path.parent).ignored

    def is_excluded(self, path: Path) -> bool:
        return (
            any(map(path.is_relative_to, self._places))
            or any(matches(path) for matches in self._patterns)
            or self._is_excluded_by_config(path, path.parent)
        )

    def _is_excluded_by_config(self, path: Path, folder: Path) -> bool:
        file = self._configs.at(folder).path
        if file is None:
            return False
        # A vendored project is excluded by its host, whatever its own configuration says.
        above = file.parent.parent
        if above != file.parent and self._is_excluded_by_config(path, above):
            return True
        matches = self._wishes_at(folder).excluded
        return matches is not None and matches(path)

    def _narrowed(self, path: Path) -> list[Path]:
        errors: list[SourceError] = []
        found = {entry: resolved(entry) for entry in entries(path, errors)}
        kept = [f for entry, f in found.items() if not any(map(self.is_excluded, {entry, f}))]
        self.files.update(kept)
        if len(kept) == len(found):
            return [path]
        # The excluded files are still read for context, but only if they are in the project of a
        # file that is named. Where they would not be, they are planned too and then held back.
        home = project_folder(path)
        if kept and not any(project_folder(file) == home for file in kept):
            return [path]
        self.errors += errors
        return kept

    def _wishes_at(self, folder: Path) -> _Wishes:
        config = self._configs.at(folder)
        if config.path not in self._wishes:
            settings, excluded = config.settings, None
            selected = _codes(f"{config.path}: select", settings.get("select", ALL_CODES))
            if not selected:
                raise ConfigError(f"{config.path}: select is empty, so nothing would be checked")
            ignored = _codes(f"{config.path}: ignore", settings.get("ignore", ()))
            if config.path and settings.get("exclude"):
                where = f"{config.path}: exclude"
                excluded = _patterns(where, config.path.parent, settings["exclude"])
            ignored |= self._ignore | (ALL_CODES - (self._select or selected))
            self._wishes[config.path] = _Wishes(ignored, excluded)
        return self._wishes[config.path]


def _codes(where: str, words: Sequence[str]) -> frozenset[str]:
    try:
        return expand(words)
    except ValueError as error:
        raise ConfigError(f"{where}: {error}") from None


def _patterns(where: str, folder: Path, lines: Sequence[str]) -> _Matcher:
    from pathspec import GitIgnoreSpec  # slow to import, and many runs have no patterns

    spec = GitIgnoreSpec([])
    for line in lines:
        if re.search(r"\\[\w*]", line):
            raise ConfigError(f"{where}: write the path in {line} with / and not with \\")
        try:
            spec += GitIgnoreSpec.from_lines([line[1:] if line.startswith("./") else line])
        except (ValueError, re.error):
            cause = f"{line!r} is not a pattern that .gitignore would take"
            raise ConfigError(f"{where}: {cause}") from None
    return lambda path: path.is_relative_to(folder) and spec.match_file(path.relative_to(folder))
