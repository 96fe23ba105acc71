"""TF1 cut a float to a whole number wherever it needed a size or a seed. TF2 raises."""

import ast
from collections.abc import Iterator

from tfmigrate_rl.analysis.arguments import bind, is_constant
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.tensors import Tensors
from tfmigrate_rl.analysis.tf_api.tables import words
from tfmigrate_rl.rules.name_uses import Site
from tfmigrate_rl.rules.origins import Origins, reaching
from tfmigrate_rl.rules.rule import Step

_WIDTHS = words("units filters num_outputs num_units")
_NUMBERS = _WIDTHS + words(
    "kernel_size pool_size rank axis dimension seed k "
    "global_batch_size max_output_size max_output_size_per_class max_total_size"
)
_SHAPES = words("shape noise_shape")
_NUMPY_INTEGERS = ("numpy.int32", "numpy.int64")


class Sizes:
    def __init__(self, step: Step) -> None:
        self._step, self._origins = step, Origins(step.project)
        self._rounded: set[ast.expr] = set()

    def round(self, site: Site) -> None:
        if not (site.call and site.means_tf1):
            return
        file, given = site.file, bind(site.call, site.entry.parameters) or {}
        for name, value in given.items():
            # Only to a layer is `filters` a number.
            if name not in _NUMBERS + _SHAPES or (name == "filters" and "layers." not in site.name):
                continue
            for size in value.elts if isinstance(value, ast.List | ast.Tuple) else [value]:
                maker = file.project.qualified(file.module, getattr(size, "func", size))
                is_refused = name in _NUMBERS and maker in _NUMPY_INTEGERS
                if is_refused or (file.tensors.is_float(size) and not file.tensors.is_tensor(size)):
                    self._round(file.module, size, name)
            if name in _WIDTHS + _SHAPES:
                sizes = [(file.module, value)] if name in _WIDTHS else []
                for module, size in sizes or self._elements(file.module, value, set()):
                    if file.project.editable(module) and self._may_be_quotient(module, size):
                        self._round(module, size, name)
                        self._step.tie(file.module, module)

    def _round(self, module: Module, size: ast.expr, name: str) -> None:
        if size not in self._rounded:
            self._rounded.add(size)
            self._step.editor(module).replace(size, _as_int(size).format)
            self._step.fixed(module, size, f"`{name}` must now be an int")

    def _elements(
        self, module: Module, shape: ast.expr, seen: set[ast.expr]
    ) -> Iterator[tuple[Module, ast.expr]]:
        """Only through variables and parameters: a list in a field or dict may be another one."""
        if isinstance(shape, ast.List | ast.Tuple):
            yield from ((module, each) for each in shape.elts)
        elif isinstance(shape, ast.Name) and shape not in seen:
            seen.add(shape)
            for binding in reaching(module, shape):
                if isinstance(binding, ast.arg):
                    for home, passed in self._origins.passed(module, binding):
                        yield from self._elements(home, passed, seen)
                elif isinstance(statement := module.parent(binding), ast.Assign):
                    yield from self._elements(module, statement.value, seen)

    def _may_be_quotient(self, module: Module, size: ast.expr) -> bool:
        found = self._origins.of(module, size)
        return any(_divides(x.node) for x in found) and not any(
            is_constant(x.node, None) or Tensors(self._step.project, x.module).is_tensor(x.node)
            for x in found
        )


def _divides(node: ast.expr) -> bool:
    return isinstance(node, ast.BinOp) and (
        isinstance(node.op, ast.Div) or _divides(node.left) or _divides(node.right)
    )


def _as_int(node: ast.expr) -> str:
    match node:
        case ast.Constant(float(number)):
            return str(int(number))
    return "int({})"
