"""Spell out slim's shorthands, so that each layer is one call with its settings."""

import ast
from collections.abc import Iterator

from tfmigrate_rl.analysis.arguments import bind, is_constant
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api import Entry, Role, entry
from tfmigrate_rl.analysis.tf_api.forms import Layer, Style
from tfmigrate_rl.editing.calls import EditableCall, dropping
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.rule import Step

_MOST_REPEATS = 8
_HARMLESS = ("append", "format", "get_shape", "as_list", "reuse_variables")


def _calls(
    project: Project, files: list[Module], word: str
) -> Iterator[tuple[Module, ast.Call, Entry]]:
    for module in (each for each in files if each.mentions(word)):
        for call in module.nodes(ast.Call):
            if name := project.tf_call(module, call):
                yield module, call, entry(name)


def _assignment(module: Module, call: ast.Call) -> tuple[ast.Assign, str] | None:
    """The statement, if it only gives the call's result to one variable or attribute."""
    match module.parent(call):
        case ast.Assign([ast.Name() | ast.Attribute(ast.Name()) as target]) as statement:
            return statement, ast.unparse(target)
    return None


def _in_scope(step: Step, module: Module, arguments: str, lines: list[str], name: str = "") -> str:
    head = f"with {step.tf(module)}.compat.v1.variable_scope({arguments}){name}:"
    return "\n".join([head, *(step.editor(module).unit + each for each in lines)])


# `repeat` and `stack`


def unroll(step: Step, files: list[Module]) -> None:
    for module, call, known in _calls(step.project, files, "contrib"):
        found = _assignment(module, call) if known.role is Role.REPEAT else None
        if found and (new := _unrolled(step, module, call, known.name.endswith("stack"), found[1])):
            step.editor(module).replace_statement(found[0], new)


def _unrolled(step: Step, module: Module, call: ast.Call, is_stack: bool, target: str) -> str:
    match call.args:
        case [inputs, layer, ast.List(sizes)] if is_stack:
            turns = [x.elts if isinstance(x, ast.List | ast.Tuple) else [x] for x in sizes]
        case [inputs, ast.Constant(int(count)), layer, *rest] if not is_stack:
            turns = [rest] * min(count, _MOST_REPEATS + 1)
        case _:
            return ""
    form = entry(step.project.tf(module, layer)).form
    options = {each.arg: each.value for each in call.keywords}
    scope = options.pop("scope", None)
    parts = [*options.values(), *(x for turn in turns for x in turn)]
    is_spelled = None not in options and not any(isinstance(x, ast.Starred) for x in parts)
    is_spelled &= (scope is None or isinstance(scope, ast.Constant)) and 0 < len(
        turns
    ) <= _MOST_REPEATS
    if (
        not isinstance(form, Layer)
        or not is_spelled
        or not all(_is_repeatable(step, module, x, target) for x in parts)
    ):
        return ""
    string, label = step.editor(module).string, ast.literal_eval(scope) if scope else None
    # Slim numbers the layers after their function's own name.
    stem = label or {"Conv2D": "convolution2d", "Dense": "fully_connected"}.get(form.class_name)
    if stem is None:
        return ""
    lines, given = [], text.flat_source(module, inputs)
    for number, turn in enumerate(turns, 1):
        named = {str(name): text.flat_source(module, value) for name, value in options.items()}
        named["scope"] = string(f"{stem}_{number}")
        arguments = (given, *(text.flat_source(module, each) for each in turn))
        lines.append(
            f"{target} = {text.call(text.flat_source(module, layer), *arguments, options=named)}"
        )
        given = target
    name = string(label) if label else f"None, {string('Stack' if is_stack else 'Repeat')}"
    return _in_scope(step, module, name, lines)


def _is_repeatable(step: Step, module: Module, node: ast.expr, *changing: str) -> bool:
    """Whether evaluating it again, a little later, gives the same."""
    for each in ast.walk(node):
        if isinstance(each, ast.Call):
            role = entry(step.project.tf_call(module, each)).role
            has_seed = any(keyword.arg == "seed" for keyword in each.keywords)
            if role not in (Role.INITIALIZER, Role.REGULARIZER) or has_seed:
                return False
        elif isinstance(each, ast.Name | ast.Attribute) and ast.unparse(each) in changing:
            return False
    return True


# `arg_scope`


def give_defaults(step: Step, files: list[Module]) -> None:
    """The calls in an `arg_scope` block get its settings, unless it may reach other functions."""
    scopes = _arg_scopes(step, files)
    if all(_is_closed(step, *each) for each in scopes):
        _spell_out(step, [each for each in scopes if not _reaches_normalizers(step, *each)])


def give_defaults_to_normalizers(step: Step, files: list[Module]) -> None:
    """Once each `normalizer_fn` is a call of its own. That call has the layer's activation."""
    scopes = _arg_scopes(step, files)
    settings = {keyword.arg for _, scope in scopes for keyword in scope.keywords}
    if "activation_fn" not in settings and all(_is_closed(step, *each) for each in scopes):
        kinds = {kind for module, scope in scopes for kind, _ in _listed(step, module, scope)}
        if all("Norm" in kind or kind == "Dropout" for kind in kinds):
            _spell_out(step, scopes)


def _arg_scopes(step: Step, files: list[Module]) -> list[tuple[Module, ast.Call]]:
    calls = _calls(step.project, files, "arg_scope")
    return [(module, call) for module, call, known in calls if known.role is Role.ARG_SCOPE]


def _listed(step: Step, module: Module, scope: ast.Call) -> set[tuple[str, str]]:
    layers = (_layer_of(step.project, module, x) for x in getattr(scope.args[0], "elts", ()))
    return {each for each in layers if each}


def _reaches_normalizers(step: Step, module: Module, scope: ast.Call) -> bool:
    """Whether it may apply to a layer that another layer calls. Dropout keeps its order with it."""
    kinds = (kind for kind, _ in _listed(step, module, scope))
    return module.mentions("normalizer_fn") and any("Norm" in x or x == "Dropout" for x in kinds)


def _spell_out(step: Step, scopes: list[tuple[Module, ast.Call]]) -> None:
    added: dict[tuple[Module, ast.Call], dict[str, str]] = {}
    for module, scope in scopes:  # the outer ones come first
        block = module.statement(scope)
        assert isinstance(block, ast.With)
        listed = _listed(step, module, scope)
        for call in (x for each in block.body for x in ast.walk(each) if isinstance(x, ast.Call)):
            if _layer_of(step.project, module, call.func) in listed:
                settings = {
                    str(each.arg): text.flat_source(module, each.value) for each in scope.keywords
                }
                added.setdefault((module, call), {}).update(settings)
    for (module, call), settings in added.items():
        _add_settings(step, module, call, settings)
    for block, module in {module.statement(scope): module for module, scope in scopes}.items():
        assert isinstance(block, ast.With)
        items = [each for each in block.items if (module, each.context_expr) in scopes]
        step.editor(module).remove_with_items(block, items)


def _layer_of(project: Project, module: Module, node: ast.expr) -> tuple[str, str] | None:
    """The same for all the names of one of slim's layers."""
    form = entry(project.tf(module, node)).form
    is_slim = isinstance(form, Layer) and form.style is Style.SLIM
    return (form.class_name, form.default_name) if isinstance(form, Layer) and is_slim else None


def _is_closed(step: Step, module: Module, scope: ast.Call) -> bool:
    """Whether all the layers that it applies to are called in its own block."""
    project, item, block = step.project, module.parent(scope), module.statement(scope)
    if not isinstance(item, ast.withitem) or item.optional_vars or len(scope.args) != 1:
        return False
    layers = [_layer_of(project, module, x) for x in getattr(scope.args[0], "elts", [scope])]
    inside = [x for each in getattr(block, "body", ()) for x in ast.walk(each)]
    stores = [ast.unparse(x) for x in inside if isinstance(getattr(x, "ctx", None), ast.Store)]
    if None in layers or not all(
        x.arg and _is_repeatable(step, module, x.value, *stores) for x in scope.keywords
    ):
        return False
    for node in inside:
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            return False
        if isinstance(node, ast.Call) and not _hides_no_layer(project, module, node):
            return False
    return True


def _hides_no_layer(project: Project, module: Module, call: ast.Call) -> bool:
    if name := project.tf_call(module, call):
        is_open = any(each.arg is None for each in call.keywords)
        return entry(name).role is not Role.REPEAT and not (
            is_open and _layer_of(project, module, call.func)
        )
    target = project.resolve(module, call.func)
    if isinstance(target, Definition):
        inner = (x for x in ast.walk(target.node) if isinstance(x, ast.Call))
        names = [project.tf_call(target.module, each) for each in inner]
        return all(each and not each.startswith("contrib.") for each in names)
    is_method = isinstance(call.func, ast.Attribute) and call.func.attr in _HARMLESS
    return target is not None or is_method


def _add_settings(step: Step, module: Module, call: ast.Call, settings: dict[str, str]) -> None:
    parameters = entry(step.project.tf_call(module, call)).parameters

    def edit(editable: EditableCall) -> None:
        for name, value in settings.items():
            if name not in editable:
                editable[name] = value

    step.editor(module).edit_call(call, parameters, edit)


# `normalizer_fn`


def split_normalizers(step: Step, files: list[Module]) -> None:
    """A layer without bias or activation, and then the normalizer under that layer's scope."""
    spent: dict[ast.expr, Module] = {}
    for module, call, known in _calls(step.project, files, "normalizer_fn"):
        given = bind(call, known.parameters) or {}
        if "normalizer_fn" not in given or "**" in given or not isinstance(known.form, Layer):
            continue
        editor, found = step.editor(module), _assignment(module, call)
        if is_constant(given["normalizer_fn"], None):
            editor.edit_call(call, known.parameters, dropping("normalizer_params"))
        elif found and (new := _split(step, module, call, known, found[1])):
            editor.replace_statement(found[0], new)
        else:
            continue
        if "normalizer_params" in given:
            spent[given["normalizer_params"]] = module
    for value, module in _unread_dicts(spent).items():
        step.editor(module).remove(module.statement(value))


def _unread_dicts(spent: dict[ast.expr, Module]) -> dict[ast.expr, Module]:
    return {
        value: module
        for node, module in spent.items()
        if isinstance(node, ast.Name) and isinstance(value := module.value(node), ast.Dict)
        if all(
            each in spent for each in module.names_by_id[node.id] if isinstance(each.ctx, ast.Load)
        )
    }


def _split(step: Step, module: Module, call: ast.Call, known: Entry, target: str) -> str:
    assert isinstance(known.form, Layer)
    given = bind(call, known.parameters) or {}
    options = {name: text.flat_source(module, value) for name, value in given.items()}
    kind = _layer_of(step.project, module, given["normalizer_fn"])
    settings = _settings(step, module, given.get("normalizer_params"))
    if not kind or "Norm" not in kind[0] or settings is None or "activation_fn" in settings:
        return ""
    if "layer_scope" in module.identifiers:
        return ""
    usual = f"None, {step.editor(module).string(known.form.default_name)}"
    opening = f"{options.pop('scope', usual)}, reuse={options.pop('reuse', None)}"
    settings["activation_fn"] = options.get("activation_fn", f"{step.tf(module)}.nn.relu")
    normalizer = options.pop("normalizer_fn")
    for name in ("normalizer_params", "biases_regularizer"):
        options.pop(name, None)
    options |= {"activation_fn": "None", "biases_initializer": "None", "scope": "layer_scope"}
    lines = [
        f"{target} = {text.call(text.flat_source(module, call.func), options=options)}",
        f"{target} = {text.call(normalizer, target, options=settings)}",
    ]
    return _in_scope(step, module, opening, lines, " as layer_scope")


def _settings(step: Step, module: Module, node: ast.expr | None) -> dict[str, str] | None:
    """The items of a dict that is spelled out, here or where its only variable is set."""
    if node is None or is_constant(node, None):
        return {}
    if isinstance(node, ast.Name):
        uses = module.uses(module.namespace(node), node.id)
        if not all(getattr(module.parent(x), "arg", "") == "normalizer_params" for x in uses):
            return None
        node = module.value(node)
    if not isinstance(node, ast.Dict) or not all(isinstance(x, ast.Constant) for x in node.keys):
        return None
    names = (x for x in ast.walk(node) if isinstance(x, ast.Name))
    if not _is_repeatable(step, module, node) or any(len(module.bindings(x)) > 1 for x in names):
        return None
    pairs = zip(node.keys, node.values, strict=True)
    return {ast.literal_eval(key): text.flat_source(module, value) for key, value in pairs if key}
