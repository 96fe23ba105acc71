"""TF1 cut a float to a whole number wherever it needed a size or a seed. TF2 raises."""

import ast

from tfmigrate_rl.analysis.arguments import bind
from tfmigrate_rl.analysis.tf_api.tables import words
from tfmigrate_rl.rules.name_uses import Site

_NUMBERS = words(
    "units filters num_outputs num_units kernel_size pool_size rank axis dimension seed k "
    "global_batch_size max_output_size max_output_size_per_class max_total_size"
)
_SHAPES = words("shape noise_shape")
_NUMPY_INTEGERS = ("numpy.int32", "numpy.int64")


def round_sizes(site: Site) -> None:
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
                file.step.editor(file.module).replace(size, _as_int(size).format)
                file.step.fixed(file.module, size, f"`{name}` must now be an int")


def _as_int(node: ast.expr) -> str:
    match node:
        case ast.Constant(float(number)):
            return str(int(number))
    return "int({})"
