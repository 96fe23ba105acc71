"""Which file of the project an import statement reaches."""

import ast
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.sources.discovery import package_root

# A folder of the project that happens to have one of these names is not that library.
_LIBRARIES = frozenset({"tensorflow", "keras", "tf_keras", "tf_slim", "numpy"})


class ImportMap:
    """Locations are paths without a suffix: `a/b` stands for `a/b.py` or the package `a/b/`."""

    def __init__(self, files: Collection[Path]) -> None:
        self._files = {_location(path): path for path in sorted(files, key=_is_package)}
        self._folders = {folder for path in files for folder in path.parents}
        self._roots: dict[Path, Path] = {}
        self._searches: dict[tuple[Path, str], Path | None] = {}
        self._package_roots = sorted({self.root_of(path) for path in files if _is_package(path)})

    def file(self, location: Path) -> Path | None:
        return self._files.get(location)

    def exists(self, location: Path) -> bool:
        return location in self._files or location in self._folders

    def root_of(self, path: Path) -> Path:
        if path.parent not in self._roots:
            self._roots[path.parent] = package_root(path)
        return self._roots[path.parent]

    def search(self, importer: Path, dotted: str) -> Path | None:
        """The folder of the project in which an absolute import of `dotted` finds it."""
        key = (importer.parent, dotted)
        if key not in self._searches:
            self._searches[key] = next(self._search(importer, dotted.split(".")), None)
        return self._searches[key]

    def locate(self, importer: Path, dotted: str | None, level: int = 0) -> Path | None:
        """Where `from <level dots><dotted> import ...` leads, if into the project."""
        parts = dotted.split(".") if dotted else []
        if level:
            if level > len(importer.parents):
                return None
            location = importer.parents[level - 1].joinpath(*parts)
            return location if self.exists(location) else None
        root = self.search(importer, dotted or "")
        return root.joinpath(*parts) if root else None

    def imported_by(self, module: Module) -> Iterator[tuple[Path, Path | None]]:
        """Each project file that `module` imports, with the folder it is found in if absolute."""
        wanted: list[tuple[str | None, int, list[str]]] = []
        for plain in module.nodes(ast.Import):
            wanted += [(alias.name, 0, []) for alias in plain.names]
        for named in module.nodes(ast.ImportFrom):
            wanted.append((named.module, named.level, [alias.name for alias in named.names]))
        for dotted, level, names in wanted:
            if location := self.locate(module.path, dotted, level):
                root = None if level else self.search(module.path, dotted or "")
                for candidate in (location, *(location / name for name in names)):
                    if path := self.file(candidate):
                        yield path, root

    def _search(self, importer: Path, parts: list[str]) -> Iterator[Path]:
        if parts[0] in _LIBRARIES:
            return
        own = self.root_of(importer)
        if parts[0] in sys.stdlib_module_names:
            folders = [own]
        else:
            # Research code runs scripts from inside packages and appends parents to sys.path.
            folders = [own, *importer.parents, *self._package_roots]
        for folder in folders:
            location = folder.joinpath(*parts)
            if location in self._files and self._files[location] != importer:
                yield folder
        for folder in folders:
            location = folder.joinpath(*parts)
            if location in self._folders and (len(parts) > 1 or location not in importer.parents):
                yield folder


def _is_package(path: Path) -> bool:
    return path.name == "__init__.py"


def _location(path: Path) -> Path:
    return path.parent if _is_package(path) else path.with_suffix("")
