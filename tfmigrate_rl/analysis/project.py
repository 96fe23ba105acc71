"""A group of files that import one another, and the questions that rules ask about it."""

import ast
import functools
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from tfmigrate_rl.analysis.imports import ImportMap
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition, External, Package, Resolver, Target, is_class
from tfmigrate_rl.analysis.parsing import OldSyntaxError
from tfmigrate_rl.analysis.transitive import reachable

# Longest first: each way to reach TensorFlow, and the prefix that it has below `tf.`.
_TENSORFLOW_ROOTS = (
    ("tensorflow.python.ops.variable_scope", ""),
    ("tensorflow.python.ops.rnn_cell", "nn.rnn_cell"),
    ("tensorflow.contrib.keras", "keras"),
    ("tensorflow.python.keras", "keras"),
    ("tensorflow.compat.v1", ""),
    ("tensorflow.compat.v2", ""),
    ("tensorflow", ""),
    ("tf_keras", "keras"),
    ("tf_slim", "contrib.slim"),
    ("keras", "keras"),
)

_IMPORTED = External | Package
_Uses = list[tuple[ast.Name, ast.expr, str | None]]
"""Names, each with the longest expression on it and its symbol, or None if other files decide."""


@functools.lru_cache(maxsize=1 << 14)
def tf_name(dotted: str | None) -> str | None:
    """`layers.dense` for every spelling of that symbol; "" for TensorFlow itself; else None."""
    for root, prefix in _TENSORFLOW_ROOTS:
        if dotted is not None and (dotted == root or dotted.startswith(root + ".")):
            rest = dotted[len(root) :]
            if rest.startswith((".compat.v1", ".compat.v2")):
                return tf_name("tensorflow" + rest)
            return (prefix + rest).lstrip(".")
    return None


class Project:
    def __init__(
        self,
        modules: Mapping[Path, Module],
        imports: ImportMap,
        selected: frozenset[Path],
        earlier: "Project | None" = None,
        unparsed: Mapping[Path, str] | None = None,
        ported: Mapping[Path, OldSyntaxError] | None = None,
    ) -> None:
        """What `earlier` knows of the files that are still the same need not be found again."""
        self.modules = dict(modules if earlier else sorted(modules.items()))
        self.imports = imports
        self.selected = selected
        """The files that the user named. The others are read for context and never changed."""
        self.unparsed: Mapping[Path, str] = earlier.unparsed if earlier else unparsed or {}
        """The texts of the files that share imports with these, and could not be parsed."""
        self.ported: Mapping[Path, OldSyntaxError] = earlier.ported if earlier else ported or {}
        """The files that are Python 2 on disk, each with a line that shows it."""
        self.names: Resolver = Resolver(
            self.modules, imports, earlier.names.settled if earlier else None
        )
        self._module_names: dict[Module, str] = earlier._module_names if earlier else {}
        self._uses: dict[Module, _Uses] = earlier._uses if earlier else {}
        self._run_by: dict[Module, list[Module]] = {}
        self._methods: dict[tuple[Definition, str], Definition | None] = {}
        self._calls: dict[Definition, list[tuple[Module, ast.Call]]] = {}
        self._lineages: dict[Definition, list[Target | None]] = {}
        self._tf_references: dict[Module, list[tuple[ast.expr, str]]] = {}

    def __iter__(self) -> Iterator[Module]:
        return iter(self.modules.values())

    def editable(self, module: Module) -> bool:
        return module.path in self.selected

    def mentions(self, word: str) -> bool:
        return any(module.mentions(word) for module in self)

    def imported_by(self, module: Module) -> list[Module]:
        paths = (path for path, _ in self.imports.imported_by(module))
        return [self.modules[path] for path in paths if path in self.modules]

    def with_texts(self, texts: Mapping[Path, str]) -> "Project":
        """A plain string counts as one edit of the whole file. An editor's text has its origins."""
        mapped = {path: self.modules[path].text.rewritten(text) for path, text in texts.items()}
        return self.with_modules({path: Module(path, text) for path, text in mapped.items()})

    def with_modules(self, changed: dict[Path, Module]) -> "Project":
        return Project(self.modules | changed, self.imports, self.selected, self)

    def narrowed(self, paths: Iterable[Path]) -> "Project":
        """The same files, of which at most these may be edited."""
        return Project(self.modules, self.imports, self.selected.intersection(paths), self)

    def loaded_by(self, paths: Iterable[Path]) -> set[Path]:
        """These files, and those that importing them runs."""
        starts = (self.modules[path] for path in paths)
        return {module.path for module in reachable(starts, self.run_by)}

    def loading(self, modules: Iterable[Module]) -> set[Module]:
        """These files, and those whose import runs one of them."""
        return set(reachable(modules, self.importers))

    def run_by(self, module: Module) -> list[Module]:
        """The files that it imports, and its own packages."""
        if module not in self._run_by:
            found = map(self.modules.get, self.imports.run_by(module))
            self._run_by[module] = [each for each in found if each]
        return self._run_by[module]

    def importers(self, module: Module) -> list[Module]:
        """The reverse of `run_by`, in the order of the files."""
        return self._importers.get(module, [])

    @cached_property
    def with_star_imports(self) -> list[Module]:
        return [module for module in self if "*" in module.globals.bindings]

    @cached_property
    def _importers(self) -> dict[Module, list[Module]]:
        found: dict[Module, list[Module]] = {}
        for module in self:
            for each in self.run_by(module):
                found.setdefault(each, []).append(module)
        return found

    def resolve(self, module: Module, node: ast.AST) -> Target | None:
        return self.names.resolve(module, node)

    def qualified(self, module: Module, node: ast.AST) -> str | None:
        """The full dotted name: `numpy.zeros`, `len`, `tensorflow.compat.v1.log`, `pkg.mod.Net`."""
        target = self.names.resolve(module, node)
        return None if target is None else self.dotted(target)

    def dotted(self, target: Target | None) -> str | None:
        match target:
            case External(dotted):
                return dotted
            case Package(location):
                root = self.imports.root_of(self.imports.file(location) or location)
                return ".".join(location.relative_to(root).parts)
            case Definition(module, node) if module.namespace(node) is module.globals:
                return f"{self.module_name(module)}.{target.name}"
        return None

    def module_name(self, module: Module) -> str:
        if module not in self._module_names:
            parts = module.path.with_suffix("").relative_to(self.imports.root_of(module.path)).parts
            self._module_names[module] = ".".join(parts[:-1] if parts[-1] == "__init__" else parts)
        return self._module_names[module]

    def tf(self, module: Module, node: ast.AST) -> str | None:
        """The name below `tf.` that an expression refers to, however it was reached."""
        target = self.names.resolve(module, node)
        return tf_name(target.dotted) if isinstance(target, External) else None

    def tf_call(self, module: Module, node: ast.AST | None) -> str | None:
        """The TensorFlow function that `node` calls, if it is such a call."""
        return self.tf(module, node.func) if isinstance(node, ast.Call) else None

    def is_v1(self, module: Module, node: ast.AST) -> bool:
        """Whether the expression goes through `compat.v1`, and so keeps TF1's meaning on TF2."""
        return ".compat.v1" in (self.qualified(module, node) or "")

    def tf_references(self, module: Module) -> list[tuple[ast.expr, str]]:
        """Every longest expression that names something in TensorFlow, with that name."""
        if module not in self._tf_references:
            if module not in self._uses:
                self._uses[module] = self._find_uses(module)
            self._tf_references[module] = [
                (node, symbol)
                for name, node, known in self._uses[module]
                if (symbol := self._symbol(module, name, node) if known is None else known)
                is not None
            ]
        return self._tf_references[module]

    def _find_uses(self, module: Module) -> _Uses:
        found: _Uses = []
        wanted = module.possible_aliases
        for name in [each for each in module.nodes(ast.Name) if each.id in wanted]:
            if isinstance(name.ctx, ast.Load):
                node = module.with_attributes(name)
                before = self.names.unsettled_count
                symbol = self._symbol(module, name, node)
                if self.names.unsettled_count != before:
                    found.append((name, node, None))
                elif symbol is not None:
                    found.append((name, node, symbol))
        return found

    def _symbol(self, module: Module, name: ast.Name, node: ast.expr) -> str | None:
        is_import = isinstance(self.names.resolve(module, name), _IMPORTED)
        return self.tf(module, node) if is_import else None

    def attributes(self, name: str) -> list[tuple[Module, ast.Attribute]]:
        """Every `anything.name`, read or stored."""
        return self._attributes.get(name, [])

    @cached_property
    def _attributes(self) -> dict[str, list[tuple[Module, ast.Attribute]]]:
        found: dict[str, list[tuple[Module, ast.Attribute]]] = {}
        for module in self:
            for node in module.nodes(ast.Attribute):
                found.setdefault(node.attr, []).append((module, node))
        return found

    def functions(self, name: str) -> list[ast.FunctionDef]:
        return self._functions.get(name, [])

    @cached_property
    def _functions(self) -> dict[str, list[ast.FunctionDef]]:
        found: dict[str, list[ast.FunctionDef]] = {}
        for module in self:
            for node in module.nodes(ast.FunctionDef):
                found.setdefault(node.name, []).append(node)
        return found

    def calls_of(self, function: Definition) -> list[tuple[Module, ast.Call]]:
        """Those that name it, and so none that goes through an object."""
        if function not in self._calls:
            homes = (each for each in self if each.mentions(function.name))
            calls = ((home, call) for home in homes for call in home.nodes(ast.Call))
            self._calls[function] = [
                (x, y) for x, y in calls if self.resolve(x, y.func) == function
            ]
        return self._calls[function]

    def classes(self) -> Iterator[Definition]:
        for module in self:
            yield from (Definition(module, node) for node in module.nodes(ast.ClassDef))

    def lineage(self, cls: Definition) -> list[Target | None]:
        """The class and then its bases, nearest first. None stands for a base that is unknown."""
        if cls not in self._lineages:
            self._lineages[cls] = reachable([cls], self.bases)
        return list(self._lineages[cls])

    def bases(self, cls: Target | None) -> list[Target | None]:
        """Those that a class of the project names itself."""
        match cls:
            case Definition(module, ast.ClassDef(bases=bases)):
                return [self.resolve(module, base) for base in bases]
        return []

    def base_names(self, cls: Definition) -> list[str]:
        """The dotted names of all the bases of a class, across files."""
        return [name for base in self.lineage(cls)[1:] if (name := self.dotted(base))]

    def subclasses(self, cls: Definition) -> list[Definition]:
        """The classes of the project that derive from `cls`, however indirectly."""
        return self._subclasses.get(cls, [])

    @cached_property
    def _subclasses(self) -> dict[Target | None, list[Definition]]:
        found: dict[Target | None, list[Definition]] = {}
        for cls in self.classes():
            for base in self.lineage(cls)[1:]:
                found.setdefault(base, []).append(cls)
        return found

    def method(self, cls: Definition, name: str) -> Definition | None:
        """The method that instances of `cls` have under `name`, if the project defines it."""
        if (cls, name) not in self._methods:
            self._methods[cls, name] = self._find_method(cls, name)
        return self._methods[cls, name]

    def _find_method(self, cls: Definition, name: str) -> Definition | None:
        for base in filter(is_class, self.lineage(cls)):
            for node in base.module.namespace_of(base.node).bindings.get(name, ())[::-1]:
                if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                    return Definition(base.module, node)
        return None

    def is_rllib_model(self, cls: Definition) -> bool:
        """Whether the class derives from one of RLlib's TensorFlow models."""
        return any(
            name.startswith(("ray.rllib.", "rllib."))
            and (".models.tf." in name or name.endswith(("TFModelV2", "TFModel", "QModel")))
            and not name.endswith(("Distribution", "Layer"))
            and ".layers." not in name
            and "action_dist" not in name
            for name in self.base_names(cls)
        )

    def is_keras_layer(self, cls: Definition) -> bool:
        """Whether the class derives from a Keras layer or model."""
        kinds = ("keras.layers.", "keras.Model", "keras.Layer", "keras.models.", "keras.Sequential")
        names = (tf_name(name) or "" for name in self.base_names(cls))
        return any(name.startswith((*kinds, "keras.engine.")) for name in names)
