"""A Keras layer, model or variable that RLlib's models use, and that is made at import.

RLlib imports the models and only then turns eager execution on, which fails once any layer exists,
even an unbuilt one. The rule makes each such value a getter that builds it when first asked. All
users still get the same object.

```python
TRUNK = tf.keras.layers.Dense(64)
...
hidden = TRUNK(inputs)
```

becomes

```python
@functools.cache
def trunk():
    return tf.keras.layers.Dense(64)
...
hidden = trunk()(inputs)
```
"""

import ast
import builtins
import itertools
import keyword
from collections.abc import Iterator
from dataclasses import dataclass, field

from tfmigrate_rl.analysis.main_guard import main_guard_around
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.transitive import reachable
from tfmigrate_rl.editing import layout
from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rllib import catalogue
from tfmigrate_rl.rules.rllib.values import OWNERS, Kind
from tfmigrate_rl.rules.rule import OUTSIDE_PATHS, Rule, Step

NEEDED_AT_IMPORT = Refusal(
    "needed-at-import",
    "Other code that runs at import uses the value, or changes it or what it is made from.",
    "Move all that code into one function with `@functools.cache`, and call it from the models.",
)

Use = tuple[Module, ast.Name | ast.Attribute | ast.alias]


@dataclass(eq=False)
class _MadeAtImport:
    module: Module
    statement: ast.Assign | ast.AnnAssign
    target: ast.Name
    value: ast.expr
    owner: ast.ClassDef | None
    uses: list[Use] = field(default_factory=list)


def _run(step: Step) -> None:
    project = step.project
    classes = catalogue.models(project)
    known = catalogue.Catalogue(project)
    homes = (cls.module for cls in classes if project.is_rllib_model(cls))
    for module in reachable(sorted(homes, key=lambda each: each.path), project.imported_by):
        made = _made_at_import(known, module, {cls.node for cls in classes})
        try:
            for each in made:
                _check(project, each, made)
        except Declined as why:
            place = f"{why.module.path.name}:{why.module.line_on_disk(why.node)}"
            for each in made:
                message = f"`{each.target.id}` is made at import, and {why.message} ({place})"
                step.decline(module, each.statement, why.refusal, message)
            continue
        for each in made:
            _make_lazy(step, each)
        _set_apart(step, module, made)


def _made_at_import(
    known: catalogue.Catalogue, module: Module, classes: set[ast.AST]
) -> list[_MadeAtImport]:
    found: list[_MadeAtImport] = []

    def makes(node: ast.AST) -> bool:
        if not isinstance(node, ast.expr) or module.function(node) is not None:
            return False
        if not isinstance(node, ast.Call):
            return any(node is use for earlier in found for _, use in earlier.uses)
        return _builds(known, module, node, set())

    for top in module.tree.body:
        owner = top if isinstance(top, ast.ClassDef) and top in classes else None
        for statement in owner.body if owner else [top]:
            match statement:
                case ast.Assign([ast.Name() as target], value) | ast.AnnAssign(
                    ast.Name() as target, _, ast.expr() as value
                ) if any(map(makes, ast.walk(value))):
                    found.append(_MadeAtImport(module, statement, target, value, owner))
                    found[-1].uses = list(_uses(known.project, found[-1]))
    # What no function uses is a script's own business.
    return found if any(m.function(use) for each in found for m, use in each.uses) else []


def _builds(known: catalogue.Catalogue, module: Module, call: ast.Call, seen: set[ast.AST]) -> bool:
    """Whether the call makes a layer now. A factory of classes or functions only defines them."""
    target = known.project.resolve(module, call.func)
    if not (isinstance(target, Definition) and isinstance(target.node, ast.FunctionDef)):
        is_keras = (known.project.tf(module, call.func) or "").startswith("keras.layers.")
        return is_keras or known.made_by(target) in OWNERS | {Kind.TENSOR}
    if target.node in seen or not known.makes_weights(target):
        return False
    seen.add(target.node)
    own = target.module.calls_in(target.node)
    return any(_builds(known, target.module, node, seen) for node in own)


def _uses(project: Project, made: _MadeAtImport) -> Iterator[Use]:
    name, definition = made.target.id, Definition(made.module, made.target)
    if made.owner:
        space = made.module.namespace(made.target)
        yield from ((made.module, node) for node in made.module.uses(space, name))
        cls = Definition(made.module, made.owner)
        family = {each.node for each in (cls, *project.subclasses(cls))}
    for module in project:
        if name not in module.text:
            continue
        for node in module.nodes(ast.Attribute):
            if node.attr != name:
                continue
            if not made.owner:
                if project.resolve(module, node) == definition:
                    yield module, node
            elif ast.unparse(node.value) not in ("self", "cls") or family.intersection(
                module.ancestors(node)
            ):
                yield module, node
        named: list[ast.Name | ast.alias] = [*module.nodes(ast.Name), *module.nodes(ast.alias)]
        for use in named if not made.owner else ():
            if use is not made.target and project.resolve(module, use) == definition:
                yield module, use


def _check(project: Project, made: _MadeAtImport, group: list[_MadeAtImport]) -> None:
    def refuse(module: Module, node: ast.AST, cause: str) -> Declined:
        return Declined(module, node, NEEDED_AT_IMPORT, cause)

    statements = {each.statement for each in group}
    for module in (made.module, *(module for module, _ in made.uses)):
        if not project.editable(module):
            raise Declined(module, module.tree.body[0], OUTSIDE_PATHS, "another file has it")
    for name in (made.target, *(n for n in ast.walk(made.value) if isinstance(n, ast.Name))):
        bindings = made.module.bindings(name)
        if len(bindings) > 1 and project.tf(made.module, name) is None:
            raise refuse(made.module, bindings[-1], f"`{name.id}` is set more than once")
    for module, use in made.uses:
        if isinstance(use, ast.alias):
            continue
        if not isinstance(use.ctx, ast.Load):
            raise refuse(module, use, "it is set again")
        statement = module.statement(use)
        if not (module.function(use) or statement in statements or main_guard_around(module, use)):
            raise refuse(module, use, "it is used at import too")
        if made.owner and isinstance(use, ast.Attribute):
            receiver = ast.unparse(use.value)
            is_own = receiver in ("self", "cls", "type(self)", "self.__class__")
            if not is_own and not isinstance(project.resolve(module, use.value), Definition):
                raise refuse(module, use, f"`{receiver}.{use.attr}` may or may not be it")
    for cls in project.subclasses(Definition(made.module, made.owner)) if made.owner else ():
        if other := catalogue.member(cls, made.target.id):
            raise refuse(cls.module, other, "a subclass replaces it")


def _getter_name(made: _MadeAtImport) -> str:
    name = made.target.id.lower()
    modules = {made.module, *(module for module, _ in made.uses)}
    taken = any(
        name in module.identifiers or any(n.attr == name for n in module.nodes(ast.Attribute))
        for module in modules
    )
    exported = any(node.value == made.target.id for node in made.module.nodes(ast.Constant))
    is_reserved = keyword.iskeyword(name) or hasattr(builtins, name)
    return made.target.id if taken or exported or is_reserved else name


def _make_lazy(step: Step, made: _MadeAtImport) -> None:
    module, old, new = made.module, made.target.id, _getter_name(made)
    editor = step.editor(module)
    for other, use in made.uses:
        edit = step.editor(other)
        if isinstance(use, ast.alias):
            edit.replace(use, lambda text: text.replace(old, new, 1))
        elif isinstance(use, ast.Attribute):
            edit.replace(use, lambda text: f"{text.removesuffix(old)}{new}()")
        else:
            edit.replace(use, f"{new if use.id == old else use.id}()")
    for name in ast.walk(made.value) if made.owner else ():
        if isinstance(name, ast.Name) and made.owner:
            space = module.namespace(name).owner_of(name.id)
            if space is not None and space.node is made.owner:
                editor.replace(name, f"{made.owner.name}.{name.id}")

    def getter() -> str:
        value = layout.dedent(editor.text(made.value), editor.margin(made.statement))
        value = value if isinstance(made.value, ast.Call | ast.List | ast.Dict) else f"({value})"
        head = (
            "@staticmethod\n" * bool(made.owner) + f"@{step.library(module, 'functools')}.cache\n"
        )
        return f"{head}def {new}():\n{layout.indent(f'return {value}', editor.unit)}\n"

    editor.replace_statement(made.statement, getter)
    step.fixed(module, made.statement, f"`{old}` is made at import, which keeps eager mode off")
    step.tie(module, *(other for other, _ in made.uses))


def _set_apart(step: Step, module: Module, group: list[_MadeAtImport]) -> None:
    """Give the new functions the blank lines that definitions have around them."""
    lines = module.text.split("\n")
    wanted = {
        pair: 1 if made.owner else 2
        for made in group
        for pair in itertools.pairwise(module.block(made.statement))
        if made.statement in pair
    }
    for (above, below), count in wanted.items():
        gap = lines[above.end_lineno : below.lineno - 1]
        if (missing := count - sum(not line.strip() for line in gap)) > 0:
            step.editor(module).insert_after(above, "\n" * missing)


RULE = Rule("TFM202", "layer-at-import", __doc__, (NEEDED_AT_IMPORT, OUTSIDE_PATHS), _run)
