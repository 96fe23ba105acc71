"""An import from a file of Keras 2 that Keras 3 lacks.

Names are imported from where they are today, and those that are gone and unused are dropped. The
functions of `keras.backend` live on in `tensorflow.keras.backend`, with the same numbers. A star
import is spelled out, since it brought names that it no longer does, such as `K` and `np`.

```python
from keras import backend as K
from keras.layers.core import Dense, Merge
from keras.optimizers import rmsprop
```

becomes

```python
from tensorflow.keras import backend as K
from keras.layers import Dense
from keras.optimizers import RMSprop
```
"""

import ast
import builtins
from collections import defaultdict

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import tf_name
from tfmigrate_rl.analysis.stars import is_users_name, star_importers
from tfmigrate_rl.analysis.tf_api import is_tf1_name
from tfmigrate_rl.analysis.tf_api.tables import prefixes
from tfmigrate_rl.editing.imports import aliased, from_import
from tfmigrate_rl.rules.keras import tables
from tfmigrate_rl.rules.keras.file import KerasFile, on_each_file
from tfmigrate_rl.rules.rule import Rule

# Files of Keras 2.0 to 2.2, or of tf.keras after 1.15, with the one that holds their names here.
_OTHER_FILES = {
    "engine.topology": ("layers", "models"),
    "layers.experimental.preprocessing": ("layers",),
    "optimizers.legacy": ("optimizers",),
    "optimizer_v1": ("optimizers",),
    "initializations": ("initializers",),
    "objectives": ("losses",),
    "backend.tensorflow_backend": ("backend",),
}
_LEAKED = {"K": "tensorflow.keras.backend", "np": "numpy", "tf": "tensorflow"}


def _below_keras(dotted: str | None) -> str | None:
    name = tf_name(dotted) or ""
    if not f"{name}.".startswith("keras.") or ".compat.v1" in (dotted or ""):
        return None
    return name.removeprefix("keras").lstrip(".")


def _home_today(dotted: str) -> str | None:
    """The full name of what Keras 2 had under this one."""
    name = _below_keras(dotted) or ""
    file, _, last = name.rpartition(".")
    files = (file, *_OTHER_FILES.get(file, ()))
    moved = [tables.homes().get(each, {}).get(last) for each in files]
    if "numpy" in moved:
        return "numpy"
    roots = ("keras", "tensorflow.keras")[not dotted.startswith("keras") :]
    names = [name, *filter(None, moved), *(f"{each}.{last}" for each in files[1:])]
    candidates = (f"{root}.{each}".rstrip(".") for each in names for root in roots)
    return next((each for each in candidates if not is_tf1_name(each)), None)


def _is_gone(dotted: str | None) -> bool:
    return _below_keras(dotted) is not None and is_tf1_name(dotted)


class _Importer:
    def __init__(self, file: KerasFile) -> None:
        self._file, self._module, self._project = file, file.module, file.project
        self._starred: set[str] = set()
        self._handled: set[ast.Name] = set()
        """The uses of names whose import is mended."""

    def run(self) -> None:
        for statement in reversed(self._module.nodes(ast.ImportFrom)):
            if not statement.level and _below_keras(statement.module) is not None:
                self._mend_from(statement)
        for plain in self._module.nodes(ast.Import):
            self._mend_plain(plain)
        for node, _ in self._project.tf_references(self._module):
            self._mend_reference(node)

    def _mend_from(self, statement: ast.ImportFrom) -> None:
        source = statement.module or ""
        if statement.names[0].name == "*":
            if not self._file.era.is_keras_2:
                return
            wanted = {name: f"{source}.{name}" for name in self._taken_from(source)}
        else:
            wanted = {x.asname or x.name: f"{source}.{x.name}" for x in statement.names}
        homes = {bound: self._new_home(statement, bound, old) for bound, old in wanted.items()}
        if homes == wanted and statement.names[0].name != "*":
            return
        groups, plain = defaultdict(list), []
        for bound, dotted in homes.items():
            if dotted in ("numpy", "tensorflow"):
                plain.append(f"import {aliased(dotted, bound)}")
            elif dotted:
                home, _, name = dotted.rpartition(".")
                is_own_choice = bound != wanted[bound].rpartition(".")[2] or bound in _LEAKED
                groups[home].append(
                    aliased(name, bound if is_own_choice else self._as(bound, name))
                )
        editor = self._file.editor
        lines = [from_import(x, [*dict.fromkeys(groups[x])], editor.unit) for x in groups]
        editor.replace_statement(statement, "\n".join([*plain, *lines]))
        self._file.fixed(statement, f"Keras 3 has other names in `{source}`, or no such file")

    def _new_home(self, statement: ast.stmt, bound: str, old: str) -> str | None:
        """None drops the import. One that is used and has no new home is for the other rules."""
        if bound in self._starred and bound in _LEAKED:
            return _LEAKED[bound]
        if self._needs_tf_backend(old, bound):
            return "tensorflow.keras.backend"
        if not _is_gone(old) or _is_guarded(self._module, statement):
            return old
        if not self._uses(bound) and not self._is_exported(bound):
            return None
        if home := _home_today(old):
            self._handled.update(self._uses(bound))
        return home or old

    def _needs_tf_backend(self, dotted: str, bound: str) -> bool:
        if dotted not in ("keras.backend", "keras.backend.tensorflow_backend"):
            return False
        members = (getattr(self._module.parent(use), "attr", "") for use in self._uses(bound))
        is_needed = dotted != "keras.backend" or any(
            is_tf1_name(f"keras.backend.{each}")
            and not is_tf1_name(f"tensorflow.keras.backend.{each}")
            for each in members
        )
        self._handled.update(self._uses(bound) if is_needed else ())
        return is_needed and bool(self._uses(bound))

    def _as(self, bound: str, name: str) -> str:
        """Renames the uses of `bound` to today's name, unless that could mean something else."""
        module = self._module
        others = module.globals.bindings.get(name, [])
        is_free = name not in module.identifiers or (
            bool(others) and all(self._file.name(x).endswith(f".{name}") for x in others)
        )
        if bound == name or not is_free or self._is_exported(bound):
            return bound
        for use in self._uses(bound):
            self._file.editor.replace(use, name)
        return name

    def _mend_plain(self, statement: ast.Import) -> None:
        match statement.names:
            case [ast.alias(old, bound)] if _below_keras(old) is not None:
                new = self._new_home(statement, bound, old) if bound else old
                if new and not bound and _is_gone(old):
                    new = next(x for x in reversed(prefixes(old)) if not is_tf1_name(x))
                if new != old:
                    line = f"import {aliased(new, bound or new)}" if new else ""
                    self._file.editor.replace_statement(statement, line)
                    self._file.fixed(statement, f"`{old}` has lost its names in Keras 3")

    def _mend_reference(self, node: ast.expr) -> None:
        """`keras.layers.core.Dense`, and `np_utils.to_categorical`."""
        root: ast.expr = node
        while isinstance(root, ast.Attribute):
            root = root.value
        is_starred = isinstance(root, ast.Name) and not self._module.bindings(root)
        while isinstance(node, ast.Attribute) and root not in self._handled and not is_starred:
            old = self._project.qualified(self._module, node) or ""
            if _is_gone(old) and (new := _home_today(old)) and new != "numpy":
                name = _below_keras(new) or ""
                is_tfs = is_tf1_name(f"keras.{name}")
                tf = self._file.step.tf(self._module) if is_tfs else ""
                text = f"{tf}.keras.{name}" if is_tfs else self._file.spell(name)
                self._file.editor.replace(node, text)
                self._file.fixed(node, f"`{old}` is now `{new}`")
                return
            node = node.value

    def _taken_from(self, source: str) -> list[str]:
        """The names that this file, and those that import all of it, have from a star import."""
        file = _below_keras(source) or ""
        offered = {x for each in (file, *_OTHER_FILES.get(file, ())) for x in _names_in(each)}
        users = [self._module, *(x for x, _ in star_importers(self._project, self._module))]
        read = {
            name
            for user in users
            for name, nodes in user.names_by_id.items()
            if not hasattr(builtins, name) and not is_users_name(self._project, user, name)
            if name not in self._module.globals.bindings and not all(map(user.bindings, nodes))
        }
        taken = {x for x in read if x in offered or not is_tf1_name(f"keras.{file}.{x}")}
        taken -= self._starred
        self._starred |= taken
        return sorted(taken)

    def _uses(self, bound: str) -> list[ast.Name]:
        reads = (x for x in self._module.names_by_id.get(bound, ()) if type(x.ctx) is ast.Load)
        return [x for x in reads if all(type(y) is ast.alias for y in self._module.bindings(x))]

    def _is_exported(self, bound: str) -> bool:
        importers = (x for x in self._project if self._module in self._project.imported_by(x))
        return any(
            bound in other.identifiers
            and not any(
                self._is_from_keras(other, x) for x in other.globals.bindings.get(bound, ())
            )
            and (bound not in other.globals.bindings or _is_imported(other, bound))
            for other in importers
        )

    @staticmethod
    def _is_from_keras(module: Module, binding: ast.AST) -> bool:
        return "keras" in ast.unparse(module.statement(binding))


def _names_in(file: str) -> set[str]:
    return {*tables.homes().get(file, ()), *_LEAKED}


def _is_imported(module: Module, name: str) -> bool:
    return any(isinstance(each, ast.alias) for each in module.globals.bindings[name])


def _is_guarded(module: Module, statement: ast.stmt) -> bool:
    """Whether its author has provided for a Keras that lacks it."""
    return isinstance(module.parent(statement), ast.Try | ast.ExceptHandler)


RULE = Rule("TFM501", "keras-import", __doc__, (), on_each_file(lambda file: _Importer(file).run()))
