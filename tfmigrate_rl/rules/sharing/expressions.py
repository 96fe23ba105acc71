"""What may be done with an expression: whether it can move, and when it runs."""

import ast
from collections.abc import Iterator

from tfmigrate_rl.analysis.module import Comprehension, Function, Module
from tfmigrate_rl.analysis.names import Definition, External, Package
from tfmigrate_rl.analysis.project import Project, tf_name
from tfmigrate_rl.analysis.transitive import reachable
from tfmigrate_rl.editing.support_placement import NAME as SUPPORT
from tfmigrate_rl.editing.syntax import inside

_PURE_CALLS = (
    *("int", "float", "len", "min", "max", "abs", "round", "tuple", "list", "str", "range", "sum"),
    *("functools.partial", "numpy.sqrt", "numpy.log", "numpy.prod", "numpy.zeros", "numpy.ones"),
    *("numpy.array", "numpy.full", "numpy.eye", "numpy.float32", "numpy.exp", "numpy.arange"),
)
_PURE_METHODS = ("as_list", "get_shape", "astype", "reshape", "format", "lower", "upper")
_Loop = ast.For | ast.AsyncFor | ast.While | ast.comprehension | Comprehension


def has_effects(project: Project, module: Module, node: ast.AST) -> bool:
    """Whether evaluating `node` earlier, later or less often could change anything."""
    evaluated = reachable(
        [node], lambda x: () if type(x) is ast.Lambda else ast.iter_child_nodes(x)
    )
    return any(
        isinstance(each, ast.NamedExpr | ast.Yield | ast.Await)
        or (isinstance(each, ast.Call) and not _is_pure(project, module, each))
        for each in evaluated
    )


def is_fixed(
    project: Project, module: Module, node: ast.AST, attributes: frozenset[str] = frozenset()
) -> bool:
    """Whether `node` has the same value wherever and whenever this module evaluates it.

    Reads of `self.<name>` count as fixed for the names in `attributes`.
    """
    if has_effects(project, module, node):
        return False
    for name in inside(node, ast.Name):
        owner = module.namespace(name).owner_of(name.id)
        if owner is not None and owner is not module.globals:
            is_own = owner.node is node or node in module.ancestors(owner.node)
            if not is_own and own_attribute(module, module.parent(name)) not in attributes:
                return False
        elif not _is_constant_global(project, module, name):
            return False
    return True


def own_attribute(module: Module, node: ast.AST | None) -> str | None:
    """`name`, if `node` is `self.name` in a method."""
    if not isinstance(node, ast.Attribute) or not isinstance(node.value, ast.Name):
        return None
    return node.attr if node.value.id == instance_name(module, node) else None


def instance_name(module: Module, node: ast.AST) -> str | None:
    """What `self` is called, where `node` is directly inside a method."""
    function = module.function(node)
    if not isinstance(function, ast.FunctionDef) or not module.method_class(function):
        return None
    unbound = any(
        ast.unparse(d) in ("staticmethod", "classmethod") for d in function.decorator_list
    )
    return function.args.args[0].arg if function.args.args and not unbound else None


def in_loop(module: Module, node: ast.AST, within: ast.AST | None = None) -> bool:
    return any(isinstance(outer, _Loop) for outer, _ in _enclosing(module, node, within))


def is_conditional(module: Module, node: ast.AST, within: ast.AST | None = None) -> bool:
    """Whether `within`, or else the function, can run on past `node` without evaluating it."""
    for outer, part in _enclosing(module, node, within):
        if isinstance(outer, ast.If | ast.IfExp) and part is not outer.test:
            return True
        if isinstance(outer, ast.BoolOp) and part is not outer.values[0]:
            return True
        if isinstance(outer, ast.Try | ast.Match | _Loop):
            return True
    return False


def can_precede(module: Module, node: ast.AST) -> bool:
    """Whether a line put before its statement runs exactly when `node` is evaluated."""
    statement = module.statement(node)
    simple = ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Expr | ast.Return
    nested = module.function(node) is not module.function(statement)
    return (
        isinstance(statement, simple) and not nested and not is_conditional(module, node, statement)
    )


def same_meaning(project: Project, module: Module, node: ast.AST) -> str:
    """Equal for two expressions that spell the same thing, even in different files."""
    if isinstance(node, ast.Name | ast.Attribute) and (target := project.resolve(module, node)):
        if isinstance(target, Definition):
            return f"<{id(target.node)}>"
        dotted = project.dotted(target) or ""
        return tf_name(dotted) or dotted
    if not inside(node, ast.Name):
        return ast.dump(node)
    own = [repr(value) for _, value in ast.iter_fields(node) if isinstance(value, str)]
    parts = [same_meaning(project, module, child) for child in ast.iter_child_nodes(node)]
    return f"{type(node).__name__}({', '.join(own + parts)})"


def _enclosing(
    module: Module, node: ast.AST, within: ast.AST | None
) -> Iterator[tuple[ast.AST, ast.AST]]:
    for outer in module.ancestors(node):
        if outer is within or isinstance(outer, Function):
            return
        yield outer, node
        node = outer


def _is_pure(project: Project, module: Module, call: ast.Call) -> bool:
    if isinstance(call.func, ast.Call):
        return project.tf_call(module, call.func) is not None
    outer = module.parent(module.parent(call) or call)
    makes_generator = getattr(getattr(outer, "func", None), "value", None) is call
    if _is_seeded_draw(project, module, outer if makes_generator else call):
        return True
    target = project.resolve(module, call.func)
    if isinstance(target, Definition) and isinstance(target.node, ast.FunctionDef):
        is_support = target.module.path.stem == SUPPORT
        return is_support or _only_computes(project, target.module, target.node)
    dotted = project.qualified(module, call.func)
    if dotted is None:
        return isinstance(call.func, ast.Attribute) and call.func.attr in _PURE_METHODS
    is_support = f"{SUPPORT}." in dotted
    is_library = isinstance(project.resolve(module, call.func), External) and (
        dotted.startswith("math.") or dotted.endswith(".normc_initializer")
    )
    return dotted in _PURE_CALLS or is_support or is_library or tf_name(dotted) is not None


def _is_seeded_draw(project: Project, module: Module, node: ast.AST | None) -> bool:
    """`np.random.RandomState(seed).randn(...)`, whose generator nothing else can see."""
    match node:
        case ast.Call(func=ast.Attribute(value=ast.Call(func=maker, args=[_]))):
            return project.qualified(module, maker) == "numpy.random.RandomState"
    return False


def _only_computes(project: Project, module: Module, function: ast.FunctionDef) -> bool:
    """Whether it returns an expression of its arguments, as factories of initializers do."""
    before, last = function.body[ast.get_docstring(function) is not None : -1], function.body[-1]
    if function.decorator_list or not isinstance(last, ast.Return) or last.value is None:
        return False
    if not all(isinstance(each, ast.FunctionDef) and not each.decorator_list for each in before):
        return False
    for node in ast.walk(last.value):
        callee = project.resolve(module, node.func) if isinstance(node, ast.Call) else None
        api = project.tf_call(module, node)
        if isinstance(callee, Definition) or (api is not None and "izer" not in api):
            return False
        if isinstance(node, ast.Name):
            is_global = module.namespace(node).owner_of(node.id) is module.globals
            if is_global and not _is_constant_global(project, module, node):
                return False
    return not has_effects(project, module, last.value)


def _is_constant_global(project: Project, module: Module, name: ast.Name) -> bool:
    target = project.resolve(module, name)
    if isinstance(target, External | Package):
        return True
    if not isinstance(target, Definition):
        return False
    if not isinstance(target.node, ast.Name):
        return True
    if len(target.module.bindings(target.node)) != 1 or in_loop(target.module, target.node):
        return False
    # Settings such as `FLAGS.size` or `CONFIG["size"]` may be changed between two calls.
    reads_part = isinstance(module.parent(name), ast.Attribute | ast.Subscript)
    value = target.module.assigned(target.node)
    return not reads_part or isinstance(value, ast.Tuple | ast.Constant)
