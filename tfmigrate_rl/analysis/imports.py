"""Which file of the project an import statement reaches."""

import ast
import os
import re
import sys
import weakref
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.sources.discovery import package_root
from tfmigrate_rl.sources.source import is_notebook

# A folder of the project that happens to have one of these names is not that library.
_LIBRARIES = frozenset({"tensorflow", "keras", "tf_keras", "tf_slim", "numpy"})
_MARKS = ("__init__.py", "setup.py", "setup.cfg")
_EXECUTED = re.compile(r"""\bexec(?:file|\((?:compile\()?open)\(["'](?:\./)?([\w/]+)\.py["']""")

Request = tuple[str | None, int, Sequence[str]]
"""An import: the module, its level, and the names that are taken from it."""
Reached = tuple[Path, Path | None]
"""A file, and the folder that it is found in if the import is absolute."""


def named_in_strings(text: str) -> list[Request]:
    """The modules that Gym is told to import for an environment, and the files given to `exec`."""
    names = re.findall(r"""entry_point\s*=\s*["']([\w.]+):""", text)
    if "exec" in text:
        names += [each.replace("/", ".") for each in _EXECUTED.findall(text)]
    return [(name, 0, []) for name in names]


def requests_in(statements: Iterable[ast.stmt]) -> list[Request]:
    """What the imports among `statements` ask for."""
    found: list[Request] = []
    for statement in statements:
        if isinstance(statement, ast.Import):
            found += [(alias.name, 0, []) for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            found.append((statement.module, statement.level, [x.name for x in statement.names]))
    return found


class ImportMap:
    """Locations are paths without a suffix: `a/b` stands for `a/b.py` or the package `a/b/`."""

    def __init__(self, files: Collection[Path]) -> None:
        # Keyed by text, since joining and comparing `Path`s would cost more than parsing does.
        modules = sorted((path for path in files if not is_notebook(path)), key=_is_package)
        self._files = {str(_location(path)): path for path in modules}
        self._folders = {
            str(folder)
            for parent in {path.parent for path in modules}
            for folder in (parent, *parent.parents)
        }
        self._of_notebooks = {str(path.parent) for path in files if is_notebook(path)}
        self._roots: dict[Path, Path] = {}
        self._above: dict[Path, list[Path]] = {}
        self._searches: dict[tuple[str, str], Path | None] = {}
        self._locations: dict[tuple[Path, str], Path] = {}
        self._reached = weakref.WeakKeyDictionary[Module, list[Reached]]()
        self._run = weakref.WeakKeyDictionary[Module, set[Path]]()
        roots = {str(root): root for root in map(self.root_of, filter(_is_package, modules))}
        self._roots_holding: dict[str, list[Path]] = defaultdict(list)
        for folder, name in map(os.path.split, {*self._files, *self._folders}):
            if folder in roots:
                self._roots_holding[name].append(roots[folder])

    def file(self, location: Path) -> Path | None:
        return self._files.get(str(location))

    def exists(self, location: Path) -> bool:
        return str(location) in self._files or str(location) in self._folders

    def layout(self) -> tuple[list[str], list[str]]:
        """The files, and what marks their folders as packages or as roots of installable ones."""
        folders = self._folders | self._of_notebooks
        marks = (os.path.join(folder, name) for folder in folders for name in _MARKS)
        return sorted(map(str, self._files.values())), sorted(filter(os.path.exists, marks))

    def root_of(self, path: Path) -> Path:
        folder = path.parent
        if is_notebook(path):
            return folder
        if folder not in self._roots:
            self._roots[folder] = package_root(path)
        return self._roots[folder]

    def search(self, importer: Path, dotted: str) -> Path | None:
        """The folder of the project in which an absolute import of `dotted` finds it."""
        # The files of a folder get the same answers, except that none finds itself.
        folder, _, name = str(importer).rpartition(os.sep)
        is_special = name in ("__init__.py", dotted.rpartition(".")[2] + ".py")
        is_special |= folder.endswith(os.sep + dotted)  # only a script finds its own folder so
        key = (str(importer) if is_special or is_notebook(importer) else folder, dotted)
        if key not in self._searches:
            self._searches[key] = next(self._search(importer, dotted.split(".")), None)
        return self._searches[key]

    def locate(self, importer: Path, dotted: str | None, level: int = 0) -> Path | None:
        """Where `from <level dots><dotted> import ...` leads, if into the project."""
        if level:
            above = self._folders_above(importer)
            if level > len(above):
                return None
            location = self.below(above[level - 1], dotted or "")
            return location if self.exists(location) else None
        root = self.search(importer, dotted or "")
        return self.below(root, dotted or "") if root else None

    def below(self, folder: Path, dotted: str) -> Path:
        location = self._locations.get((folder, dotted))
        if location is None:
            location = self._locations[folder, dotted] = folder.joinpath(*dotted.split("."))
        return location

    def imported_by(self, module: Module) -> Iterator[Reached]:
        """Each project file that `module` imports, with the folder it is found in if absolute."""
        if module not in self._reached:
            imports = [*module.nodes(ast.Import), *module.nodes(ast.ImportFrom)]
            requests = named_in_strings(module.text) + requests_in(imports)
            self._reached[module] = list(self.reached(module.path, requests))
        return iter(self._reached[module])

    def run_by(self, module: Module) -> set[Path]:
        """The files that importing `module` runs at once: its imports, and its own packages."""
        if module not in self._run:
            packages = filter(None, map(self.file, self._folders_above(module.path)))
            imported = (path for path, _ in self.imported_by(module))
            self._run[module] = {*imported, *filter(_is_package, packages)}
        return self._run[module]

    def reached(self, importer: Path, requests: Iterable[Request]) -> Iterator[Reached]:
        for dotted, level, names in requests:
            if location := self.locate(importer, dotted, level):
                root = None if level else self.search(importer, dotted or "")
                for candidate in (str(location), *(f"{location}{os.sep}{name}" for name in names)):
                    if path := self._files.get(candidate):
                        yield path, root

    def _folders_above(self, path: Path) -> list[Path]:
        if path not in self._above:
            self._above[path] = list(path.parents)
        return self._above[path]

    def _search(self, importer: Path, parts: list[str]) -> Iterator[Path]:
        if parts[0] in _LIBRARIES:
            return
        folders, above = [self.root_of(importer)], self._folders_above(importer)
        if parts[0] not in sys.stdlib_module_names:
            # Research code runs scripts from inside packages and appends parents to sys.path.
            folders += [*above, *sorted(self._roots_holding.get(parts[0], ()))]
        # A package may have the name of a file in it, which is what its own scripts find.
        if parts == [importer.parent.name] and _is_script(importer):
            folders.insert(0, importer.parent)
        tail = os.sep + os.sep.join(parts)
        locations = [(folder, str(folder).rstrip(os.sep) + tail) for folder in folders]
        for folder, location in locations:
            # A file that is named after a library means the library. A top package means itself.
            may_be_own = _is_package(importer) and folder == folders[0]
            if location in self._files and (may_be_own or self._files[location] != importer):
                yield folder
        for folder, location in locations:
            if location in self._folders and (len(parts) > 1 or Path(location) not in above):
                yield folder


def imported_names(module: Module) -> list[tuple[ast.alias, str]]:
    """Each absolute import, with the full name of what it reaches."""
    found = []
    for alias in module.nodes(ast.alias):
        statement = module.parent(alias)
        if not isinstance(statement, ast.ImportFrom):
            found.append((alias, alias.name))
        elif not statement.level:
            found.append((alias, f"{statement.module}.{alias.name}".removesuffix(".*")))
    return found


def _is_script(path: Path) -> bool:
    return path.is_file() and b"__main__" in path.read_bytes()


def _is_package(path: Path) -> bool:
    return path.name == "__init__.py"


def _location(path: Path) -> Path:
    return path.parent if _is_package(path) else path.with_suffix("")
