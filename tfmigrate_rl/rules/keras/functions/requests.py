"""What a `K.function` or a run asks of the graph, and where that graph is built."""

import ast
from dataclasses import dataclass

from tfmigrate_rl.analysis.arguments import argument, bind
from tfmigrate_rl.analysis.module import Comprehension, Module
from tfmigrate_rl.analysis.tf_api.makers import own_class
from tfmigrate_rl.editing.syntax import end_position, inside
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.keras.file import KerasFile
from tfmigrate_rl.rules.keras.kinds import Kind
from tfmigrate_rl.rules.keras.names import method_name
from tfmigrate_rl.rules.keras.refusals import GRAPH_OUT_OF_SIGHT

SESSIONS = ("Session", "InteractiveSession", "keras.backend.get_session", "get_default_session")


@dataclass
class Request:
    file: KerasFile
    call: ast.Call
    inputs: list[ast.expr]
    outputs: ast.expr
    updates: ast.expr | None
    anchor: ast.stmt
    """The statement beside which the function is defined."""
    fed: list[ast.expr] | None = None
    """For a run, the values of its inputs."""

    @property
    def statements(self) -> list[ast.stmt]:
        """Those of its scope that run before it is defined, in their order."""
        module, found = self.file.module, [self.anchor] * (self.fed is not None)
        for each in (self.anchor, *module.ancestors(self.anchor)):
            if isinstance(each, ast.FunctionDef | ast.ClassDef | ast.Module):
                break
            if isinstance(each, ast.stmt):
                block = module.block(each)
                found = block[: block.index(each)] + found
        return found


def declined(file: KerasFile, node: ast.AST, message: str) -> Declined:
    return Declined(file.module, node, GRAPH_OUT_OF_SIGHT, message)


def key(module: Module, node: ast.AST) -> str | None:
    """The text of a variable or of an attribute of `self`."""
    if isinstance(node, ast.Attribute):
        return ast.unparse(node) if own_class(module, node) else None
    return node.id if isinstance(node, ast.Name) else None


def of_function(file: KerasFile, call: ast.Call) -> Request:
    module = file.module
    given = bind(call, ("inputs", "outputs", "updates", "name")) or {}
    inputs = given.get("inputs")
    listed = _listed(file, inputs) if inputs else None
    if listed is None:
        raise declined(file, call, "the inputs of this `K.function` are not listed one by one")
    if "outputs" not in given or "**" in given:
        raise declined(file, call, "the arguments of this `K.function` are not visible")
    statement = module.statement(call)
    is_nested = any(isinstance(x, ast.Lambda | Comprehension) for x in module.ancestors(call))
    if is_nested or not isinstance(statement, ast.Assign | ast.Return | ast.Expr):
        raise declined(file, call, "this `K.function` is made inside another expression")
    return Request(file, call, listed, given["outputs"], given.get("updates"), statement)


def _listed(file: KerasFile, node: ast.expr) -> list[ast.expr] | None:
    """`model.inputs` stands for itself, where the model is known to have just one."""
    match node:
        case ast.List(parts) | ast.Tuple(parts) if not inside(node, ast.Starred):
            return parts
        case ast.BinOp(left, ast.Add(), right):
            first, second = _listed(file, left), _listed(file, right)
            return None if first is None or second is None else first + second
        case ast.Attribute(model, "inputs") if file.has_one(model, "inputs"):
            return [node]
    return None


def runs(file: KerasFile) -> list[ast.Call]:
    def is_session(node: ast.expr) -> bool:
        made = file.origins.of(file.module, node)
        return any(file.project.tf_call(x.module, x.node) in SESSIONS for x in made)

    calls = (x for x in file.module.nodes(ast.Call) if method_name(x) == "run")
    return [x for x in calls if isinstance(x.func, ast.Attribute) and is_session(x.func.value)]


def touches_model(file: KerasFile, run: ast.Call) -> bool:
    feeds = argument(run, "feed_dict", 1)
    keys = feeds.keys if isinstance(feeds, ast.Dict) else []
    return any(each and file.kinds.of(file.module, each) == Kind.TENSOR for each in keys)


def of_run(file: KerasFile, call: ast.Call) -> Request:
    module = file.module
    given = bind(call, ("fetches", "feed_dict")) or {}
    feeds = given.get("feed_dict", ast.Dict([], []))
    if set(given) - {"feed_dict"} != {"fetches"} or not isinstance(feeds, ast.Dict):
        raise declined(file, call, "the feeds of this run are not written out in its call")
    inputs = [each for each in feeds.keys if each]
    fetches = given["fetches"]
    fetched = fetches.elts if isinstance(fetches, ast.List | ast.Tuple) else [fetches]
    if len(inputs) < len(feeds.keys) or not all(key(module, each) for each in fetched):
        raise declined(file, call, "this run fetches what is not a variable or an attribute")
    statements = [_definition(file, each) for each in fetched]
    home = module.function(statements[0])
    roots = [x for each in inputs for x in ast.walk(each) if key(module, x) not in (None, "self")]
    others = [_definition(file, each) for each in roots if isinstance(each, ast.expr)]
    if any(module.function(each) is not home for each in statements):
        raise declined(file, call, "what this run fetches is built in several functions")
    near = (each for each in (*statements, *others) if module.function(each) is home)
    anchor = max(near, key=end_position)
    return Request(file, call, inputs, fetches, None, anchor, feeds.values)


def _definition(file: KerasFile, node: ast.expr) -> ast.stmt:
    module = file.module
    if isinstance(node, ast.Attribute):
        stores = file.origins.stores(module, node)
        found: list[ast.AST] = [store for home, store in stores if home is module]
    else:
        found = module.bindings(node) if isinstance(node, ast.Name) else []
    if len(found) != 1 or not isinstance(statement := module.statement(found[0]), ast.Assign):
        raise declined(file, node, f"`{ast.unparse(node)}` is not assigned just once in this file")
    return statement
