"""Read the named files, and whatever they share imports with, as independent projects.

Files are first put in clusters by skimming their text. No project spans two clusters, so each can
be parsed alone, in any process, and forgotten. One with no sign of TensorFlow is never parsed.
"""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from tfmigrate_rl.analysis import saved_graphs, skimming
from tfmigrate_rl.analysis.imports import ImportMap, Request
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import SUPPORT
from tfmigrate_rl.analysis.parsing import (
    CompanionError,
    OldSyntaxError,
    Python2Error,
    ReservedWordError,
)
from tfmigrate_rl.analysis.programs import looks_like_script
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.python_2.companions import companions
from tfmigrate_rl.analysis.python_2.porting import ported, ported_companion, renamed
from tfmigrate_rl.model.disjoint_sets import DisjointSets
from tfmigrate_rl.sources import journal
from tfmigrate_rl.sources.discovery import entries, project_folder, python_files, resolved
from tfmigrate_rl.sources.experiment_files import is_yaml
from tfmigrate_rl.sources.source import ContentError, Source, SourceError, is_notebook

Cluster = list[Path]
_PORTS: dict[type, Callable[[Path, str], Module | None]] = {
    Python2Error: ported,
    ReservedWordError: renamed,
}


def load(paths: Sequence[Path]) -> list[Project]:
    """All the projects at once. `Workspace` gives them one cluster at a time."""
    workspace = Workspace(paths)
    return [each for files in workspace.clusters() for each in workspace.parse(files, [])]


def in_python_3(path: Path) -> dict[Path, bytes]:
    """The files of its project that only an earlier Python can parse, ported."""
    found = {}
    for file in python_files(path if path.is_dir() else path.parent, []):
        with contextlib.suppress(SourceError):
            source = Source.read(file)
            try:
                Module(file, source.text)
            except OldSyntaxError as error:
                if module := _PORTS[type(error)](file, source.text):
                    found[file.resolve()] = source.encode(module.text)
    return found


class Workspace:
    """The named files and the others of their repositories, read but not parsed."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.errors: list[SourceError] = []
        named = {resolved(entry) for path in paths for entry in entries(path, self.errors)}
        self.experiments = sorted(filter(is_yaml, named))
        self.selected = frozenset(named).difference(self.experiments)
        folders = {project_folder(path) for path in paths} - {path.resolve() for path in paths}
        files = self.selected.union(*(python_files(folder, []) for folder in folders))
        self.interrupted = journal.interrupted(named)
        self.sources: dict[Path, Source] = {}
        """As they will be once the interrupted writes are finished."""
        pending = {path: raw for each in self.interrupted for path, raw in each.pending().items()}
        for path in sorted(files):
            self._read(path, pending.get(path))
        self.imports = ImportMap(files)
        self._ported: dict[Path, OldSyntaxError] = {}
        self._libraries = {
            path: self._library_of(path)
            for path, source in self.sources.items()
            if not is_notebook(path) and path.stem != SUPPORT
            if skimming.may_share_by_name(source.text)
        }
        self._partners: dict[Path, set[Path]] = defaultdict(set)
        for reader, writer in self._joined_by_saved_graphs():
            self._partners[reader].add(writer)
            self._partners[writer].add(reader)

    def clusters(self) -> list[Cluster]:
        """Those that hold a named file and a sign of TensorFlow."""
        sets: DisjointSets[Path] = DisjointSets()
        for path in self.sources:
            reached = self.imports.reached(path, self._requests(path))
            sets.join(path, self._libraries.get(path, path), *(file for file, _ in reached))
            sets.join(path, *self._partners.get(path, ()))
        found = ([path for path in group if path in self.sources] for group in sets.groups())
        return [
            cluster
            for cluster in found
            if not self.selected.isdisjoint(cluster)
            and any(skimming.may_use_tensorflow(self.sources[path].text) for path in cluster)
        ]

    def parse(self, cluster: Cluster, errors: list[SourceError]) -> list[Project]:
        """Only those with a sign of TensorFlow. No file of one imports a file of another."""
        modules, groups = self._follow_imports(cluster, errors)
        projects = []
        for group in groups.groups():
            members = {path: modules[path] for path in group if path in modules}
            named = self.selected.intersection(members)
            if named and any(skimming.names_tensorflow(each.text) for each in members.values()):
                members |= self._ported_companions(members)
                others = (path for path in group if path in self.sources and path not in members)
                unparsed = {path: self.sources[path].text for path in others}
                old = {path: self._ported[path] for path in members.keys() & self._ported.keys()}
                projects.append(Project(members, self.imports, named, None, unparsed, old))
        return projects

    def _ported_companions(self, members: dict[Path, Module]) -> dict[Path, Module]:
        old = {path for path in members if isinstance(self._ported.get(path), Python2Error)}
        found = {}
        for path in sorted(companions(members, old, self.imports) if old else ()):
            if not is_notebook(path) and (module := ported_companion(members[path])):
                found[path], self._ported[path] = module, CompanionError(path, "", 1)
        return found

    def _read(self, path: Path, pending: bytes | None) -> None:
        try:
            self.sources[path] = Source.decode(path, pending) if pending else Source.read(path)
        except SourceError as error:
            if path in self.selected and (
                not isinstance(error, ContentError) or skimming.file_may_use_tensorflow(path)
            ):
                self.errors.append(error)

    def _requests(self, path: Path) -> list[Request]:
        return list(skimming.possible_imports(self.sources[path].text))

    def _follow_imports(
        self, cluster: Cluster, errors: list[SourceError]
    ) -> tuple[dict[Path, Module], DisjointSets[Path]]:
        # Files that were not named are parsed only if their imports mention a parsed one.
        mentions, neighbours = defaultdict(list), defaultdict(set)
        for path in cluster:
            for dotted, _, names in () if path in self.selected else self._requests(path):
                for word in (*(dotted or "").split("."), *names):
                    mentions[word].append(path)
            if path in self._libraries:
                neighbours[self._libraries[path]].add(path)

        modules: dict[Path, Module] = {}
        firsts: dict[Path, Path] = {}
        groups: DisjointSets[Path] = DisjointSets()
        seen = set(self.selected.intersection(cluster))
        queue = sorted(seen)
        for path in queue:
            if module := self._module(path, errors):
                modules[path] = module
                imported = [found for found, _ in self.imports.imported_by(module)]
            elif path in self.sources:
                imported = [found for found, _ in self.imports.reached(path, self._requests(path))]
            else:
                continue
            imported += self._partners.get(path, ())
            groups.join(path, *imported)
            name = path.parent.name if path.name == "__init__.py" else path.stem
            fresh = {*imported, *mentions.pop(name, ())}
            library = self._libraries.get(path)
            if library and module and not looks_like_script(module):
                groups.join(path, firsts.setdefault(library, path))
                fresh |= neighbours.pop(library, set())
            queue += sorted(fresh - seen)
            seen |= fresh
        return modules, groups

    def _module(self, path: Path, errors: list[SourceError]) -> Module | None:
        if path not in self.sources:
            return None
        try:
            return Module(path, self.sources[path].text)
        except SourceError as error:
            if isinstance(error, OldSyntaxError) and (
                module := _PORTS[type(error)](path, self.sources[path].text)
            ):
                self._ported[path] = error
                return module
            if path in self.selected and skimming.may_use_tensorflow(self.sources[path].text):
                errors.append(error)
            return None

    def _joined_by_saved_graphs(self) -> Iterator[tuple[Path, Path]]:
        """Each file that loads a graph, with those that may name its ops or save it."""
        texts = {path: source.text for path, source in self.sources.items() if path.stem != SUPPORT}
        for reader in (path for path, text in texts.items() if saved_graphs.loads_a_graph(text)):
            names = saved_graphs.names_looked_up(texts[reader])
            for path, text in texts.items():
                is_beside = path.parent == reader.parent and saved_graphs.may_save_a_graph(text)
                is_near = path.is_relative_to(reader.parent) or reader.is_relative_to(path.parent)
                if is_beside or (is_near and any(saved_graphs.gives_name(text, x) for x in names)):
                    yield reader, path

    def _library_of(self, path: Path) -> Path:
        """The file's outermost package, or else its folder."""
        packages = (folder for folder in reversed(path.parents) if self.imports.file(folder))
        return next(packages, path.parent)
