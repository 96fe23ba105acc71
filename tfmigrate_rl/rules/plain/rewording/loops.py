"""Loops that only fill a list of placeholders or a feed dict, or pick variables by name."""

import ast

from tfmigrate_rl.analysis.arguments import argument
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.tf_api import Role, entry
from tfmigrate_rl.rules.plain.values import is_place
from tfmigrate_rl.rules.plain.write.text import flat_source
from tfmigrate_rl.rules.rule import Step


def reword(step: Step, files: list[Module]) -> None:
    for module in files:
        for loop in (each for each in module.nodes(ast.For) if not each.orelse):
            _list_placeholders(step, module, loop)
            _zip_feeds(step, module, loop)
            _filter_by_name(step, module, loop)
        for call in module.nodes(ast.Call) if module.mentions(".update(") else ():
            match call:
                case ast.Call(ast.Attribute(feed, "update"), [ast.Call(ast.Name("zip")) as pairs]):
                    if _is_fed(module, feed):
                        step.editor(module).replace(pairs, f"dict({flat_source(module, pairs)})")


def _list_placeholders(step: Step, module: Module, loop: ast.For) -> None:
    """`inputs = [tf.placeholder(...) for ...]`."""
    match loop.body:
        case [ast.Expr(ast.Call(ast.Attribute(listed, "append"), [made]))]:
            pass
        case [
            ast.Assign([ast.Name(name)], made),
            ast.Expr(ast.Call(ast.Attribute(listed, "append"), [ast.Name(added)])),
        ] if name == added:
            pass
        case _:
            return
    if step.project.tf_call(module, made) != "placeholder" or not _keeps_to_itself(module, loop):
        return
    block, target = module.block(loop), ast.unparse(listed)
    match block[: block.index(loop)]:
        case [*_, ast.Assign([same], ast.List([])) as start] if ast.unparse(same) == target:
            item, each, source = (flat_source(module, x) for x in (made, loop.target, loop.iter))
            step.editor(module).remove(start)
            step.editor(module).replace_statement(
                loop, f"{target} = [{item} for {each} in {source}]"
            )


def _zip_feeds(step: Step, module: Module, loop: ast.For) -> None:
    """`feed.update(dict(zip(placeholders, values)))`."""
    match loop.body:
        case [ast.Assign([ast.Subscript(feed, key)], value)] if _is_fed(module, feed):
            keys, values = (_column(loop, each) for each in (key, value))
            if keys and values and is_place(keys) and _keeps_to_itself(module, loop):
                pairs = f"zip({flat_source(module, keys)}, {flat_source(module, values)})"
                new = f"{flat_source(module, feed)}.update(dict({pairs}))"
                step.editor(module).replace_statement(loop, new)


def _column(loop: ast.For, item: ast.expr) -> ast.expr | None:
    """The list of which the expression is each item in turn."""
    spelled, index = ast.unparse(item), ""
    match loop.target, loop.iter:
        case ast.Tuple([_, _] as names), ast.Call(ast.Name("zip"), [_, _] as lists):
            return dict(zip(map(ast.unparse, names), lists, strict=True)).get(spelled)
        case ast.Tuple([ast.Name(index), ast.Name(name)]), ast.Call(
            ast.Name("enumerate"), [whole], []
        ):
            if name == spelled:
                return whole
        case ast.Name(index), ast.Call(ast.Name("range"), [ast.Call(ast.Name("len"))]):
            pass
    match item:
        case ast.Subscript(whole, ast.Name(name)) if name == index and is_place(whole):
            return whole
    return None


def _is_fed(module: Module, feed: ast.expr) -> bool:
    if not isinstance(feed, ast.Name):
        return False
    space = module.namespace(feed).owner_of(feed.id)
    for use in module.uses(space, feed.id) if space else ():
        outer = module.parent(use)
        call = module.parent(outer) if isinstance(outer, ast.keyword) else outer
        is_run = isinstance(call, ast.Call) and getattr(call.func, "attr", "") == "run"
        if is_run and isinstance(call, ast.Call) and argument(call, "feed_dict", 1) is use:
            return True
    return False


def _filter_by_name(step: Step, module: Module, loop: ast.For) -> None:
    """`for v in [v for v in variables if "bias" not in v.name]`."""
    match loop.target, loop.body:
        case ast.Name(name), [ast.If(test, _, []) as choice]:
            role = entry(step.project.tf_call(module, loop.iter)).role
            reads = {
                ast.unparse(module.with_attributes(x))
                for x in ast.walk(test)
                if isinstance(x, ast.Name)
            }
            is_by_name = all(each.startswith(f"{name}.name") for each in reads)
            if reads and is_by_name and role in (Role.VARIABLE_LIST, Role.COLLECTION):
                source, wanted = flat_source(module, loop.iter), flat_source(module, test)
                step.editor(module).replace(
                    loop.iter, f"[{name} for {name} in {source} if {wanted}]"
                )
                step.editor(module).unwrap(choice)


def _keeps_to_itself(module: Module, loop: ast.For) -> bool:
    """Whether every read of its variables is in a loop that sets them."""
    for name in (
        x for x in ast.walk(loop) if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)
    ):
        setters = {x for each in module.bindings(name) for x in module.ancestors(each)}
        space = module.namespace(name).owner_of(name.id)
        for use in module.uses(space, name.id) if space else ():
            if setters.isdisjoint(x for x in module.ancestors(use) if isinstance(x, ast.For)):
                return False
    return True
