"""An import from an old RLlib, or `gym`'s spaces in a file that uses RLlib.

The rule follows the names that RLlib moved or renamed up to the target's version, such as `agents`
to `algorithms` and `fcnet_v2` to `fcnet`. From Ray 2.3 spaces come from `gymnasium`. The one value
that `try_import_tf` once gave was `compat.v1`, which is now the first of three.

```python
from gym.spaces import Box
from ray.rllib.models.tf.fcnet_v2 import FullyConnectedNetwork

tf = try_import_tf()
```

becomes

```python
from gymnasium.spaces import Box
from ray.rllib.models.tf.fcnet import FullyConnectedNetwork

tf1, tf, tfv = try_import_tf()
```
"""

import ast
from collections import defaultdict
from collections.abc import Iterator

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import External
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.skimming import chooses_tensorflow
from tfmigrate_rl.editing.imports import from_import
from tfmigrate_rl.editing.syntax import call_of
from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.rllib.moves import ROOT, moved
from tfmigrate_rl.rules.rule import Rule, Step

NO_SUCCESSOR = Refusal(
    "no-successor",
    "The target's RLlib has nothing that takes this name's place unchanged.",
    "Port this use by hand. A `Model` becomes a `TFModelV2`; PG, A3C and DDPG have left RLlib.",
)
GYM_ENVIRONMENT = Refusal(
    "gym-environment",
    "`gymnasium` lacks this name, or TFM220 could not port the project's environments.",
    "Mend what TFM220 reports and run again, or else replace the name by hand.",
)
THREE_VALUES = (0, 8, 7)
GYMNASIUM = (2, 3)

Reference = tuple[ast.expr, str]


def rllib_modules(project: Project) -> list[Module]:
    """The files to change that use RLlib, unless their project is PyTorch's alone."""
    marks = ("tensorflow", "try_import_tf", ".models.tf", "TFModel", "tfe", "eager")
    # TensorFlow was the default for as long as RLlib had `agents`.
    is_default = project.mentions("rllib.agents") and not project.mentions("torch")
    is_chosen = any(chooses_tensorflow(module.text) for module in project)
    if not (is_default or is_chosen or any(map(project.mentions, marks))):
        return []
    return [
        module
        for module in filter(project.editable, project)
        if "ray" in module.text
        and any(
            (project.qualified(module, alias) or "").startswith(("ray.rllib", "ray.tune"))
            or alias.name.startswith(("ray.rllib", "ray.tune"))
            for alias in module.nodes(ast.alias)
        )
    ]


def _run(step: Step) -> None:
    ray, modules = step.target.ray, rllib_modules(step.project)
    for module in modules:
        for statement in module.nodes(ast.ImportFrom):
            if not statement.level and (statement.module or "").startswith(ROOT[:-1]):
                _Import(step, module, statement).rewrite()
        for plain in module.nodes(ast.Import):
            if any(alias.name.startswith(ROOT) for alias in plain.names):
                _Import(step, module, plain).rewrite()
        if ray is None or ray >= THREE_VALUES:
            _take_three_values(step, module)
    if modules and (ray is None or ray >= GYMNASIUM):
        for module in step.project:
            _report_gym(step, module)


def references(project: Project, module: Module, alias: ast.alias) -> Iterator[Reference]:
    """Each longest dotted expression that starts at the imported name."""
    name = alias.asname or alias.name.partition(".")[0]
    for use in module.uses(module.namespace(alias), name):
        node = module.with_attributes(use)
        if isinstance(target := project.resolve(module, node), External):
            yield node, target.dotted


class _Import:
    def __init__(self, step: Step, module: Module, statement: ast.Import | ast.ImportFrom) -> None:
        self._step, self._module, self._statement = step, module, statement
        self._editor = step.editor(module)

    def _moved(self, dotted: str) -> str | None:
        return moved(dotted, self._step.target.ray)

    def _dotted(self, alias: ast.alias) -> str:
        source = getattr(self._statement, "module", None)
        return f"{source}.{alias.name}".removesuffix(".*") if source else alias.name

    def _uses(self, alias: ast.alias) -> list[Reference]:
        found = references(self._step.project, self._module, alias)
        return [
            (node, name) for node, name in found if f"{name}.".startswith(self._dotted(alias) + ".")
        ]

    def rewrite(self) -> None:
        step, module, statement = self._step, self._module, self._statement
        if not isinstance(step.project.resolve(module, statement.names[0]), External | None):
            return
        names = [self._dotted(alias) for alias in statement.names]
        names += [name for alias in statement.names for _, name in self._uses(alias)]
        changed = [name for name in dict.fromkeys(names) if self._moved(name) != name]
        gone = [name for name in changed if self._moved(name) is None]
        if changed and statement.names[0].name == "*":
            gone = changed
        if gone and self._is_idle():
            self._editor.delete(statement)
            step.fixed(module, statement, f"`{gone[0]}` is gone from RLlib, and nothing uses it")
        elif gone:
            step.decline(module, statement, NO_SUCCESSOR, f"`{gone[0]}` is gone from RLlib")
        elif changed:
            self._replace()
            step.fixed(module, statement, f"`{changed[0]}` is now `{self._moved(changed[0])}`")

    def _is_idle(self) -> bool:
        """Whether no file can read what it imports."""
        module, names = self._module, self._statement.names
        bound = [alias.asname or alias.name for alias in names]
        is_imported = any(module in self._step.project.imported_by(x) for x in self._step.project)
        is_plain = all(name.isidentifier() for name in bound) and module.path.stem != "__init__"
        is_read = any(name in module.names_by_id for name in bound)
        return is_plain and not (is_read or is_imported) and self._statement in module.tree.body

    def _replace(self) -> None:
        statement, editor = self._statement, self._editor
        by_source: dict[str, list[str]] = defaultdict(list)
        for alias in statement.names:
            new = self._moved(self._dotted(alias)) or ""
            source, _, name = (
                new.rpartition(".") if isinstance(statement, ast.ImportFrom) else ("", "", new)
            )
            local = alias.asname or name
            if (
                source
                and local != (alias.asname or alias.name)
                and not self._can_rename(alias, local)
            ):
                local = alias.name
            by_source[source].append(name if local == name else f"{name} as {local}")
            for node, old in self._uses(alias):
                self._respell(node, old, new, local)
        lines = [
            from_import(source, names, editor.unit) if source else f"import {', '.join(names)}"
            for source, names in by_source.items()
        ]
        editor.replace_statement(statement, "\n".join(lines))

    def _can_rename(self, alias: ast.alias, name: str) -> bool:
        others = (other for other in self._step.project if other is not self._module)
        is_exported = any(
            each.name == alias.name and "rllib" not in ast.unparse(other.statement(each))
            for other in others
            for each in other.nodes(ast.alias)
        )
        # Either branch of a `try` may bind it.
        is_alone = len(self._module.namespace(alias).bindings.get(alias.name, ())) == 1
        return is_alone and name not in self._module.identifiers and not is_exported

    def _respell(self, node: ast.expr, old: str, imported: str, local: str) -> None:
        head, defaults, tail = old.partition(".DEFAULT_CONFIG")
        new = self._moved(head + defaults) or old
        if f"{new}.".startswith(f"{imported}."):
            text = local + new[len(imported) :]
        else:
            source, _, name = new.rpartition(".")
            text = self._step.imported(self._module, source, name)
        text += f"().to_dict(){tail}" if defaults and new != head + defaults else tail
        call = call_of(self._module, node)
        if call and text.endswith("().to_dict().copy"):
            self._editor.replace(call, text.removesuffix(".copy"))
        elif text != ast.unparse(node):
            self._editor.replace(node, text)


def gym_aliases(project: Project, module: Module) -> dict[ast.alias, str]:
    """Each import from `gym`, with the whole name that it imports."""
    return {
        alias: alias.name if isinstance(module.parent(alias), ast.Import) else target.dotted
        for alias in (module.nodes(ast.alias) if module.mentions("gym") else ())
        if isinstance(target := project.resolve(module, alias), External)
        and target.dotted.partition(".")[0] == "gym"
    }


def _report_gym(step: Step, module: Module) -> None:
    """The rule on environments has run, and ported what it could."""
    for alias, name in gym_aliases(step.project, module).items():
        message = f"RLlib now takes `gymnasium`, and this still imports `{name}`"
        step.decline(module, module.statement(alias), GYM_ENVIRONMENT, message)


def _take_three_values(step: Step, module: Module) -> None:
    """Its uses become `tf1`'s, for the rules that follow to carry over to `tf`."""
    project = step.project
    for statement in module.nodes(ast.Assign):
        match statement:
            case ast.Assign([ast.Name() as target], ast.Call(function)):
                called = project.qualified(module, function) or ""
            case _:
                continue
        if not (called.startswith("ray.") and called.endswith(".try_import_tf")):
            continue
        uses = module.uses(module.namespace(target), target.id)
        if any(isinstance(module.parent(use), ast.Subscript | ast.Assign) for use in uses):
            continue  # it is the tuple of a newer Ray
        editor, version = step.editor(module), step.fresh_name(module, "tfv")
        if target.id == "tf" and not _is_imported_elsewhere(project, module, "tf"):
            old, new = step.fresh_name(module, "tf1"), "tf"
            for use in uses:
                editor.replace(use, old)
        else:
            old, new = target.id, step.fresh_name(module, "tf2" if target.id == "tf" else "tf")
        editor.replace(target, f"{old}, {new}, {version}")
        step.fixed(module, statement, "`try_import_tf` now gives three values")


def _is_imported_elsewhere(project: Project, module: Module, name: str) -> bool:
    return any(
        project.imports.locate(other.path, node.module, node.level) == module.path.with_suffix("")
        and any(alias.name in (name, "*") for alias in node.names)
        for other in project
        for node in other.nodes(ast.ImportFrom)
    )


RULE = Rule("TFM203", "old-rllib-import", __doc__, (NO_SUCCESSOR, GYM_ENVIRONMENT), _run)
