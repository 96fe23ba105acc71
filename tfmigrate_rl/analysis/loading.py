"""Read the named files, and whatever they share imports with, as independent projects."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tfmigrate_rl.analysis.imports import ImportMap
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.programs import looks_like_script
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.disjoint import DisjointSets
from tfmigrate_rl.sources.discovery import project_folder, python_files
from tfmigrate_rl.sources.source import Source, SourceError

_IMPORT = re.compile(r"^[ \t]*(?:from|import)\b(?:\([^)]*\)|\\\n|[^\n])*", re.MULTILINE)
# Files that share variables by name need not import one another to do so.
_BY_NAME = re.compile(
    r"variable_scope|get_variable|get_collection|make_template|reset_default_graph|reuse\s*="
    r"|\b(?:trainable|global|all)_variables\("
)
_TENSORFLOW_SIGN = re.compile(r"tensorflow|keras|tf_slim|rllib")


@dataclass
class Loaded:
    projects: list[Project] = field(default_factory=list)
    """Only those with a sign of TensorFlow. No file of one imports a file of another."""
    sources: dict[Path, Source] = field(default_factory=dict)
    errors: list[SourceError] = field(default_factory=list)
    named: int = 0


def load(paths: Sequence[Path]) -> Loaded:
    loaded = Loaded()
    selected = frozenset(file for path in paths for file in python_files(path, loaded.errors))
    loaded.named = len(selected)
    folders = {project_folder(path) for path in paths}
    files = selected.union(*(python_files(folder, []) for folder in folders))
    for path in sorted(files):
        try:
            loaded.sources[path] = Source.read(path)
        except SourceError as error:
            if path in selected:
                loaded.errors.append(error)

    imports = ImportMap(files)
    modules, groups = _follow_imports(loaded, selected, imports)
    for group in groups.groups():
        members = {path: modules[path] for path in group if path in modules}
        signs = (_TENSORFLOW_SIGN.search(module.text) for module in members.values())
        if not selected.isdisjoint(members) and any(signs):
            loaded.projects.append(Project(members, imports, selected.intersection(members)))
    loaded.errors.sort(key=lambda error: error.path)
    return loaded


def _follow_imports(
    loaded: Loaded, selected: frozenset[Path], imports: ImportMap
) -> tuple[dict[Path, Module], DisjointSets[Path]]:
    # Files that were not named are parsed only if their import lines mention a parsed one.
    mentions = defaultdict(list)
    for path in loaded.sources.keys() - selected:
        for word in set(re.findall(r"\w+", " ".join(_IMPORT.findall(loaded.sources[path].text)))):
            mentions[word].append(path)

    neighbours = defaultdict(list)
    for path, source in loaded.sources.items():
        if _BY_NAME.search(source.text) and _TENSORFLOW_SIGN.search(source.text):
            neighbours[_library_of(path, imports)].append(path)

    modules: dict[Path, Module] = {}
    libraries: dict[Path, Path] = {}
    groups: DisjointSets[Path] = DisjointSets()
    queue, seen = sorted(selected), set(selected)
    for path in queue:
        if path not in loaded.sources:
            continue
        try:
            modules[path] = module = Module(path, loaded.sources[path].text)
        except SourceError as error:
            if path in selected:
                loaded.errors.append(error)
            continue
        imported = [found for found, _ in imports.imported_by(module)]
        groups.join(path, *imported)
        name = path.parent.name if path.name == "__init__.py" else path.stem
        fresh = {*imported, *mentions.pop(name, ())} - seen
        library = _library_of(path, imports)
        if path in neighbours[library] and not looks_like_script(module):
            groups.join(path, libraries.setdefault(library, path))
            fresh |= set(neighbours[library]) - seen
        seen |= fresh
        queue += sorted(fresh)
    return modules, groups


def _library_of(path: Path, imports: ImportMap) -> Path:
    """The file's outermost package, or else its folder."""
    packages = (folder for folder in reversed(path.parents) if imports.file(folder))
    return next(packages, path.parent)
