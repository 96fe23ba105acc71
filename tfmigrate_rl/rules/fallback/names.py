"""Respell each TensorFlow name: as TF2's where that is a mere renaming, else as TF1's own."""

import ast
import copy
import re

from tfmigrate_rl.analysis.names import External
from tfmigrate_rl.analysis.tf_api import is_tf1_name, tables
from tfmigrate_rl.analysis.tf_api.tables import words
from tfmigrate_rl.editing.imports import aliased
from tfmigrate_rl.editing.support_placement import support_imports
from tfmigrate_rl.editing.syntax import alias_bound_to
from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.fallback.homes import (
    SPLIT_NAMESPACES,
    Home,
    Place,
    home,
    is_below,
    predates_tf1,
)
from tfmigrate_rl.rules.fallback.restoring import stand_ins
from tfmigrate_rl.rules.name_uses import File, Site, sites
from tfmigrate_rl.rules.respelling import Handler, Respelling, changes_meaning, write

NO_COMPAT = Refusal(
    "no-compat",
    "TensorFlow 2 has it nowhere, not even in `compat.v1`.",
    "Replace it by hand. Until then the program fails where it reaches this line.",
)
# TF2's version of these ignores collections, scopes or sessions, which a graph program counts on.
_OF_GRAPHS = re.compile(
    r"(Variable|name_scope|Dimension|py_func|device|DeviceSpec|executing_eagerly|data|losses"
    r"|initializers|\w+_initializer|keras|distribut\w+|train|lookup|logging|variable_creator_scope"
    r"|contrib\.(layers|slim|losses|distributions)|image\.ResizeMethod)\b"
)
_KERAS_WITHOUT_STATE = words("keras.datasets keras.utils")
_NEEDS = {
    Place.TF_KERAS: "tf-keras",
    Place.TF_SLIM: "tf-slim and tf-keras",
}


class Names:
    """With `as_written`, no other rule's edits are in the file, so it still means TF1."""

    def __init__(
        self, file: File, native: Handler, *, as_written: bool, has_arg_scopes: bool
    ) -> None:
        self._native = native
        self._file, self._as_written, self._has_arg_scopes = file, as_written, has_arg_scopes
        self._noted: set[Place] = set()
        self._files: dict[str, File] = {}

    def respell(self) -> None:
        for site in sites(self._file):
            if self._is_ours(site) and not self._goes_through_respelled_alias(site):
                self._respell(site)

    def _is_ours(self, site: Site) -> bool:
        if not site.dotted.startswith("tensorflow.") or ".compat.v2" in site.dotted:
            return False
        if self._is_for_the_table(site):
            return False
        return site.fails_on_tf2 or (self._as_written and site.means_tf1)

    def _is_for_the_table(self, site: Site) -> bool:
        """The Keras class that the sharing rule gave to `scoped_layer`."""
        module = self._file.module
        call = module.parent(site.node)
        if not (site.name.startswith("keras.layers.") and isinstance(call, ast.Call)):
            return False
        return ast.unparse(call.func) in {x.asname or x.name for x in support_imports(module)}

    def _respell(self, site: Site) -> None:
        is_compat = ".compat.v1" in site.dotted
        if not is_compat and (plain := self._plain(site)):
            if changes_meaning(site, plain) or is_tf1_name(site.dotted):
                write(self._with_own_tf(site), plain, keep_root=False)
            return
        if not (site.fails_on_tf2 or _changed_in_tf2(site)):
            return
        found = home(site.name, site.call, has_arg_scopes=self._has_arg_scopes)
        found = None if predates_tf1(site.dotted, site.call) else found
        if found is None and (native := self._in_tf2(site)):
            write(self._with_own_tf(site), native, keep_root=False)
            return
        if found is None or self._is_namespace_alias(site):
            self._decline_if_missing(site, found)
            return
        self._note_requirement(site, found)
        stays = found.place in (Place.COMPAT, Place.TF_KERAS) and found.name == site.name
        if not (is_compat and stays):
            self._file.step.editor(self._file.module).replace(site.node, self._text(site, found))

    def _plain(self, site: Site) -> Respelling | None:
        """The native rule's spelling, if it is another TensorFlow function and no more."""
        if _OF_GRAPHS.match(site.name) and site.name not in tables.renames():
            return None
        found = self._in_tf2(site)
        if found is None or found.wrapper or found.elsewhere:
            return None
        is_tensorflow = found.target.startswith("tf.") and not found.target.startswith("tf.keras")
        return found if is_tensorflow else None

    def _in_tf2(self, site: Site) -> Respelling | None:
        try:
            return self._native(self._with_own_tf(site))
        except Declined:
            return None

    def _text(self, site: Site, found: Home) -> str:
        step, module = self._file.step, self._file.module
        match found.place:
            case Place.SUPPORT:
                first, dot, rest = found.name.partition(".")
                imported = {alias.name: alias.asname or alias.name for alias in stand_ins(module)}
                return (imported.get(first) or step.support(module, first)) + dot + rest
            case Place.PRIVATE:
                source, _, name = found.name.rpartition(".")
                return self._private_name(site, source, name)
            case Place.TF_SLIM:
                return f"{step.library(module, 'tf_slim')}.{found.name}"
        return f"{self._with_own_tf(site).file.tf}.compat.v1.{found.name}"

    def _private_name(self, site: Site, source: str, name: str) -> str:
        """Imported where the old module was, which may be inside a function on purpose."""
        step, module = self._file.step, self._file.module
        bindings = module.bindings(site.root) if isinstance(site.root, ast.Name) else []
        statement = module.parent(bindings[0]) if len(bindings) == 1 else None
        if not isinstance(statement, ast.ImportFrom) or len(statement.names) > 1:
            return step.imported(module, source, name)
        bound = ast.unparse(site.root)
        if site.root is site.node:
            line = f"from {source} import {aliased(name, bound)}"
            step.editor(module).replace_statement(statement, line)
            return bound
        package, _, last = source.rpartition(".")
        line = f"from {package} import {last} as {bound}"
        step.editor(module).replace_statement(statement, line)
        return f"{bound}.{name}"

    def _with_own_tf(self, site: Site) -> Site:
        """A function may import TensorFlow for itself, and under any name."""
        file = self._file
        if file.project.resolve(file.module, site.root) != External("tensorflow"):
            return site
        own = self._files.get(name := ast.unparse(site.root))
        if own is None:
            own = self._files[name] = copy.copy(file)
            own.tf = name
        return Site(own, site.node, site.name)

    def _goes_through_respelled_alias(self, site: Site) -> bool:
        """After `flags = tf.app.flags`, only that line has to change."""
        file = self._file
        value = file.module.value(site.root) if isinstance(site.root, ast.Name) else None
        if value is None or not site.start:
            return False
        alias = Site(file, value, site.start)
        if site.node is not site.root and not is_tf1_name(alias.dotted):
            return False
        found = home(alias.name, None, has_arg_scopes=self._has_arg_scopes)
        return found is not None and not self._is_namespace_alias(alias)

    def _is_namespace_alias(self, site: Site) -> bool:
        """`layers = tf.layers`, whose members now live apart. It goes once they are respelled."""
        module = self._file.module
        return (
            site.name.endswith(SPLIT_NAMESPACES) and alias_bound_to(module, site.node) is not None
        )

    def _decline_if_missing(self, site: Site, found: Home | None) -> None:
        is_private = site.name.startswith(("python.", "core."))
        still_there = is_private and not is_below(site.dotted, tuple(tables.gone_modules()))
        if found is None and not still_there and not self._is_namespace_alias(site):
            message = f"`tf.{site.name}` is gone"
            self._file.step.decline(self._file.module, site.node, NO_COMPAT, message)

    def _note_requirement(self, site: Site, found: Home) -> None:
        if found.place in _NEEDS and found.place not in self._noted:
            self._noted.add(found.place)
            message = f"`tf.{site.name}` needs {_NEEDS[found.place]}, with TF_USE_LEGACY_KERAS=1"
            self._file.step.note(self._file.module, site.node, message)


def _changed_in_tf2(site: Site) -> bool:
    """Whether a name that TF2 still has is another thing there."""
    if site.name == "Variable" and site.call is None:
        return False  # as a type, TF2's covers both
    if site.name.startswith("keras."):
        return not is_below(site.name, _KERAS_WITHOUT_STATE)
    return any(prefix in tables.counterparts() for prefix in tables.prefixes(site.name))
