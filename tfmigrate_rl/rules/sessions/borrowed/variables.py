"""Tell the variables of a model that is not in sight, by the attributes that lead to them."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.rules.sessions.assignments import Ops

WEIGHTS = {"kernel", "bias", "gamma", "beta", "embeddings", "recurrent_kernel"}
WEIGHTS |= {"moving_mean", "moving_variance", "depthwise_kernel", "pointwise_kernel"}
WEIGHT_LISTS = re.compile(r"((non_)?trainable_)?(variables|weights)")
_FRESH = re.compile(r"initializer|^random[._]|^(truncated_normal|zeros|ones|constant)$")
_REORDERINGS = ("list", "sorted", "reversed", "tuple")
_RANDOM = re.compile(r"^random[._]|^(truncated_normal|multinomial)$|dropout$")
_CONCRETE = ("run", "eval", "numpy", "get_value", "get_weights", "get_shape")
_DESCRIPTIVE = ("shape", "dtype", "name")


class Variables:
    def __init__(self, project: Project, module: Module) -> None:
        self._module, self._ops = module, Ops(project, module)
        self._tf_call = partial(project.tf_call, module)

    def is_write(self, node: ast.expr) -> bool:
        """An assignment of TensorFlow's: other libraries have methods of that name too."""
        match node:
            case ast.Call(ast.Attribute(owner), args) if not self._tf_call(node):
                return bool(args) and self._ops.is_assignment(node) and self.is_variable(owner)
        return self._ops.is_assignment(node)

    def is_fresh_value(self, run: ast.Call, fetch: ast.expr) -> bool:
        """A tensor that is drawn for this run alone. A second run would draw it again."""
        module, made = self._module, self._ops.origin(fetch)
        if not isinstance(made, ast.Call):
            return False
        if isinstance(fetch, ast.Name):
            uses = module.uses(module.namespace(fetch), fetch.id)
            if len(uses) != 1 or module.statement(made) not in module.block(module.statement(run)):
                return False
        name = self._tf_call(self._ops.origin(made.func))
        return bool(_FRESH.search(name or self._tf_call(made) or ""))

    def is_variable(self, node: ast.expr, depth: int = 0) -> bool:
        match node:
            case ast.Attribute(attr=name):
                return name in WEIGHTS
            case ast.Subscript(value=whole, slice=index):
                return not isinstance(index, ast.Slice) and self.is_variable_list(whole, depth)
            case ast.Name() if depth < 8:
                if (value := self._module.value(node)) is not None:
                    return self.is_variable(value, depth + 1)
                items = self.looped(node)
                return items is not None and self.is_variable_list(items, depth + 1)
        return self._tf_call(node) == "Variable"

    def is_variable_list(self, node: ast.expr, depth: int = 0) -> bool:
        match node:
            case (
                ast.Attribute(attr=name)
                | ast.Call(func=ast.Attribute(attr=name), args=[], keywords=[])
            ):
                return bool(WEIGHT_LISTS.fullmatch(name))
            case ast.Subscript(value=whole, slice=ast.Slice()):
                return self.is_variable_list(whole, depth)
            case ast.Call(func=ast.Name(id=name), args=[whole]) if name in _REORDERINGS:
                return self.is_variable_list(whole, depth)
            case ast.Name() if depth < 8 and (value := self._module.value(node)) is not None:
                return self.is_variable_list(value, depth + 1)
        parts = self._ops.parts(node)
        return bool(parts) and all(self.is_variable(part, depth + 1) for part in parts)

    def looped(self, name: ast.Name) -> ast.expr | None:
        """What the nearest loop that binds `name` takes it from, through `zip` and `enumerate`."""
        for outer in self._module.ancestors(name):
            for loop in getattr(outer, "generators", [outer] if isinstance(outer, ast.For) else []):
                pairs: list[tuple[ast.expr, ast.expr]] = [(loop.target, loop.iter)]
                match loop.target, loop.iter:
                    case ast.Tuple(elts=targets), ast.Call(func=ast.Name(id="zip"), args=sources):
                        pairs = list(zip(targets, sources, strict=False))
                    case ast.Tuple([_, target]), ast.Call(ast.Name(id="enumerate"), [source, *_]):
                        pairs = [(target, source)]
                for target, source in pairs:
                    if isinstance(target, ast.Name) and target.id == name.id:
                        return source
        return None

    def stored_tensors(self, node: ast.expr) -> Iterator[ast.expr]:
        """The earlier expressions that `node` names, which a graph computed anew for each run."""
        queue = [node]
        for current in queue:
            for name in _symbolic_parts(current):
                bindings = self._module.bindings(name) if isinstance(name, ast.Name) else ()
                values = filter(None, map(self._module.assigned, bindings))
                queue += [v for v in values if v not in queue and not self._is_storage(v)]
        return (value for value in queue[1:] if self._varies(value))

    def _is_storage(self, node: ast.expr) -> bool:
        is_layer = (self._tf_call(node) or "").startswith("keras.")
        holds_variables = self.is_variable(node) or self.is_variable_list(node)
        return is_layer or holds_variables or self._ops.is_op(node)

    def _varies(self, node: ast.expr) -> bool:
        return any(
            self.is_variable(part) or _RANDOM.search(self._tf_call(part) or "")
            for part in _symbolic_parts(node)
        )


def _symbolic_parts(node: ast.AST) -> Iterator[ast.expr]:
    """The parts of an expression, less those of which it takes a NumPy value or only the shape."""
    method = getattr(getattr(node, "func", None), "attr", None)
    if method in _CONCRETE or getattr(node, "attr", None) in _DESCRIPTIVE:
        return
    if isinstance(node, ast.expr):
        yield node
    for child in ast.iter_child_nodes(node):
        yield from _symbolic_parts(child)
