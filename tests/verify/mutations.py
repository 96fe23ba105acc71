"""Small edits to a right migration, each of a kind that people and tools get silently wrong."""

import ast
import copy
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

MIGRATIONS = Path(__file__).with_name("migrations")
OTHER_ACTIVATION = {"tanh": "sigmoid", "relu": "elu", "elu": "relu", "sigmoid": "tanh"}
OTHER_ACTIVATION |= {"softplus": "relu", "softmax": "sigmoid"}
OPTIMIZERS = {
    "Adam": "beta_1=0.8",
    "SGD": "nesterov=True, momentum=0.5",
    "RMSprop": "momentum=0.1",
    "Adagrad": "initial_accumulator_value=0.2",
}
WITH_KERNEL = ("Dense", "Conv2D", "LSTM", "GRU")


@dataclass(frozen=True)
class Mutant:
    migration: str
    file: str
    line: int
    kind: str
    edit: str
    text: str

    @property
    def name(self):
        return f"{self.migration}/{self.file}:{self.line} {self.kind}: {self.edit}"

    def write(self, folder, silent=False):
        """Returns the original's folder and the mutant's. A `silent` pair prints nothing."""
        pair = shutil.copytree(MIGRATIONS / self.migration, folder / self.migration)
        (pair / "new" / self.file).write_text(self.text)
        for path in pair.rglob("*.py") if silent else ():
            path.write_text(re.sub(r"\bprint\(", "str(", path.read_text()))
        return pair / "old", pair / "new"


def mutants(migration):
    # For RLlib, a layer's own `trainable` flag changes nothing.
    kinds = {k: v for k, v in KINDS.items() if "rllib" not in migration or v is not trainability}
    for path in sorted((MIGRATIONS / migration / "new").glob("*.py")):
        source = path.read_text()
        tree, marked = ast.parse(source), ast.parse(source)
        _mark_repeated(marked)
        for place, node in enumerate(ast.walk(marked)):
            for kind, mutate in kinds.items():
                for code in mutate(node):
                    mutated = replaced(tree, place, code)
                    edit = " ".join(code.split())[:70]
                    yield Mutant(migration, path.name, node.lineno, kind, edit, mutated)


def _mark_repeated(tree):
    """Sets `repeats` on the nodes that run more than once, where sharing can be too wide."""
    is_script = "print(" in ast.unparse(tree) or "__main__" in ast.unparse(tree)
    calls = [_called(node) for node in ast.walk(tree)]
    for outer in ast.walk(tree):
        is_function = isinstance(outer, ast.FunctionDef) and not outer.decorator_list
        is_reused = is_function and (not is_script or calls.count(outer.name) > 1)
        if is_reused or isinstance(outer, ast.ListComp | ast.For):
            for node in ast.walk(outer):
                node.repeats = True


def replaced(tree, place, code):
    tree = copy.deepcopy(tree)
    target = list(ast.walk(tree))[place]
    parsed = ast.parse(code).body

    class Replace(ast.NodeTransformer):
        def visit(self, node):
            if node is not target:
                return self.generic_visit(node)
            return parsed if isinstance(target, ast.stmt) else parsed[0].value

    text = ast.unparse(Replace().visit(tree))
    return text if "tf." not in text or "tf =" in text or ", tf," in text else _with_tf(text)


def _with_tf(text):
    return text if "import tensorflow as tf" in text else f"import tensorflow as tf\n{text}"


def _called(node):
    function = getattr(node, "func", None)
    return getattr(function, "attr", getattr(function, "id", ""))


def _keywords(call):
    return {keyword.arg for keyword in call.keywords}


def _with(call, arguments):
    return f"{ast.unparse(call)[:-1]}{', ' * bool(call.args or call.keywords)}{arguments})"


def _assignment(node):
    names = ("assign", "assign_add", "assign_sub", "set_weights")
    return node.value if isinstance(node, ast.Expr) and _called(node.value) in names else None


def sharing_lost(node):
    if isinstance(node, ast.FunctionDef) and "cache" in str(
        [*map(ast.unparse, node.decorator_list)]
    ):
        yield ast.unparse(node).partition("\n")[2]
    is_guard = isinstance(node, ast.If) and re.search("not |is None", ast.unparse(node.test))
    if is_guard and re.search(r"Variable\(|layers\.", ast.unparse(node.body)):
        yield ast.unparse(node.body)
    is_use = isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    if is_use and re.search("embed|_out$", node.func.id):
        name, arguments = node.func.id, ", ".join(map(ast.unparse, node.args))
        if "Affine" not in name and not name.startswith(("judge", "baseline")):
            yield f"type({name}).from_config({name}.get_config() | {{'name': 'copy'}})({arguments})"


def sharing_widened(node):
    """Every layer that this line makes with one config becomes one layer."""
    if not hasattr(node, "repeats"):
        return
    if _called(node) in WITH_KERNEL and "initializer" not in ast.unparse(node):
        arguments = ", ".join(map(ast.unparse, node.args))
        yield f"globals().setdefault('layer' + repr([{arguments}]), {ast.unparse(node)})"
    is_field = isinstance(node, ast.Assign) and ast.unparse(node.targets[0]).startswith("self.")
    if is_field and _called(node.value) in (*WITH_KERNEL, "Variable", "Projection", "_net", "_mlp"):
        target, value = ast.unparse(node.targets[0]), ast.unparse(node.value)
        yield f"{target} = globals().setdefault('one', {value})"


def assignment_dropped(node):
    if _assignment(node):
        yield "pass"


def assignment_doubled(node):
    call = _assignment(node)
    sums = [each for each in ast.walk(node) if isinstance(each, ast.BinOp)] if call else []
    operands = {ast.unparse(side) for each in sums for side in (each.left, each.right)}
    if call and (
        ast.unparse(call.func.value) in operands or _called(call) in ("assign_add", "assign_sub")
    ):
        yield f"{ast.unparse(node)}\n{ast.unparse(node)}"


def assignment_reversed(node):
    call = _assignment(node)
    match call and call.args:
        case [ast.Call(func=ast.Attribute(value=source, attr="get_weights"))]:
            yield f"{ast.unparse(source)}.set_weights({ast.unparse(call.func.value)}.get_weights())"
    if isinstance(node, ast.For) and any(map(_assignment, node.body)):
        names = getattr(node.target, "elts", ())
        if len(names) == 2 and "piece" not in ast.unparse(node.target):
            swapped = copy.deepcopy(node)
            swapped.target.elts.reverse()
            yield ast.unparse(swapped)
    if call and _called(call) in ("assign_add", "assign_sub"):
        other = "assign_sub" if _called(call) == "assign_add" else "assign_add"
        yield ast.unparse(node).replace(_called(call), other)


def activation(node):
    if isinstance(node, ast.Constant) and node.value in OTHER_ACTIVATION:
        yield repr(OTHER_ACTIVATION[node.value])
    if isinstance(node, ast.Attribute) and node.attr in OTHER_ACTIVATION:
        yield f"tf.nn.{OTHER_ACTIVATION[node.attr]}"


def optimizer_constant(node):
    if _called(node) not in OPTIMIZERS:
        return
    faster = copy.deepcopy(node)
    if faster.args:
        faster.args[0] = ast.BinOp(faster.args[0], ast.Mult(), ast.Constant(1.1))
        yield ast.unparse(faster)
    for index, keyword in enumerate(node.keywords):
        changed = copy.deepcopy(node)
        wrong = {"epsilon": 1e-2, "rho": 0.95, "momentum": 0.75}.get(keyword.arg)
        if wrong:
            changed.keywords[index].value = ast.Constant(wrong)
            yield ast.unparse(changed)
    if "momentum" not in _keywords(node):
        yield _with(node, OPTIMIZERS[_called(node)])


def initializer_scale(node):
    if _called(node) in WITH_KERNEL and "kernel_initializer" not in _keywords(node):
        scaled = "tf.keras.initializers.VarianceScaling(1.5, 'fan_avg', 'uniform')"
        yield _with(node, f"kernel_initializer={scaled}")
    if _called(node) == "RandomNormal":
        mean, deviation = map(ast.unparse, node.args)
        yield f"{ast.unparse(node.func)}({mean}, {deviation} * 1.2)"
    if _called(node) == "constant_initializer":
        yield f"tf.constant_initializer(1.1 * __import__('numpy').array({ast.unparse(node.args)}))"


def gradient_cut(node):
    applies_layer = isinstance(node, ast.Call) and isinstance(node.func, ast.Call | ast.Subscript)
    applies_layer = applies_layer and "shape" not in ast.unparse(node)  # not an initializer
    if applies_layer or _called(node) in ("matmul", "layer", "hidden", "dense", "l2_loss"):
        yield f"tf.keras.layers.Lambda(tf.stop_gradient)({ast.unparse(node)})"
    if _called(node) == "stop_gradient":
        yield ast.unparse(node.args[0])
    if _called(node) == "gradient":
        yield f"[g * (i > 0) for i, g in enumerate({ast.unparse(node)})]"


def trainability(node):
    if isinstance(node, ast.Call) and "trainable=False" in map(ast.unparse, node.keywords):
        if "int32" not in ast.unparse(node):
            yield ast.unparse(node).replace("trainable=False", "trainable=True")
    elif _called(node) in (*WITH_KERNEL, "Variable"):
        yield _with(node, "trainable=False")


KINDS = {
    function.__name__.replace("_", " "): function
    for function in (
        sharing_lost,
        sharing_widened,
        assignment_dropped,
        assignment_doubled,
        assignment_reversed,
        activation,
        optimizer_constant,
        initializer_scale,
        gradient_cut,
        trainability,
    )
}
