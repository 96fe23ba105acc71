"""The statements that compute a request's outputs and updates from its inputs."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from tfmigrate_rl.analysis.arguments import all_arguments, bind, is_constant
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.transitive import reachable
from tfmigrate_rl.editing.syntax import inside
from tfmigrate_rl.rules.keras.functions.requests import Request, declined, key
from tfmigrate_rl.rules.keras.kinds import Kind
from tfmigrate_rl.rules.keras.names import is_op, keras_call, method_name

GRADIENTS = ("gradients", "keras.backend.gradients")
ASSIGNMENTS = {
    **{name: name for name in ("assign", "assign_add", "assign_sub")},
    **{f"keras.backend.update{x}": f"assign{x}" for x in ("", "_add", "_sub")},
}
TF1_OPTIMIZERS = {
    f"train.{name}Optimizer": f"{name}Optimizer"
    for name in ("GradientDescent", "Momentum", "Adam", "RMSProp", "Adagrad", "Adadelta")
}
_TRAINING = ("get_updates", "minimize", "apply_gradients")
_OF_GRAPHS = (*_TRAINING, "get_gradients", "compute_gradients", *ASSIGNMENTS)
_LIST_METHODS = ("append", "extend")


@dataclass
class Training:
    """`get_updates` or `minimize`. Without `weights` it trains all that have a gradient."""

    optimizer: ast.expr
    loss: ast.expr
    weights: ast.expr | None


@dataclass
class Application:
    optimizer: ast.expr
    pairs: ast.expr


@dataclass
class Assignment:
    variable: ast.expr
    method: str
    value: ast.expr
    loops: list[ast.comprehension]


Effect = Training | Application | Assignment


class Slice:
    def __init__(self, request: Request) -> None:
        self.request, self.file, self.module = request, request.file, request.file.module
        self._statements = request.statements
        self._inputs = [ast.unparse(each) for each in request.inputs]
        self._computing = self._find_computing()
        self.moved: set[ast.stmt] = set()
        """They run in the function, as they are written."""
        self.replaced: set[ast.stmt] = set()
        """They made the effects, which are written anew."""
        self.effects: list[Effect] = []
        self.valueless: list[ast.expr] = []
        """The outputs that are effects."""
        self.parameters: dict[ast.expr, int] = {}
        self.tensors: list[ast.expr] = []
        """The reads of tensors that a Keras model computes."""
        self.locals: list[ast.expr] = []
        self.outside: list[ast.expr] = []
        """The reads of ordinary values."""
        self.gradients: list[ast.Call] = []
        end, outputs = len(self._statements), request.outputs
        for output in outputs.elts if isinstance(outputs, ast.List | ast.Tuple) else [outputs]:
            if self._is_effect(output, end):
                self.valueless.append(output)
                self._add_effects(output, end, [])
            else:
                self._read(output, end)
        if request.updates and not is_constant(request.updates, None):
            self._add_effects(request.updates, end, [])
        self._check()

    @property
    def is_of_keras(self) -> bool:
        variables = (x.variable for x in self.effects if isinstance(x, Assignment))
        kinds = (self.file.kinds.of(self.module, x) for x in (*variables, *self.request.inputs))
        return bool(self.tensors) or any(x in (Kind.VARIABLE, Kind.TENSOR) for x in kinds)

    def stored(self, statement: ast.stmt) -> list[ast.expr]:
        """The variables and attributes that a statement assigns or appends to."""
        found: list[ast.expr] = []
        for node in ast.walk(statement):
            if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
                is_own = self.module.namespace(node) is self.module.namespace(statement)
                found += [node] * bool(is_own and key(self.module, node))
            elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
                owner = node.func.value
                found += [owner] * bool(node.func.attr in _LIST_METHODS and key(self.module, owner))
        return found

    def unaliased(self, node: ast.expr) -> str:
        """`critic.input[0]`, for `inputs[0]` after `inputs = critic.input`."""
        if isinstance(node, ast.Subscript):
            return f"{self.unaliased(node.value)}[{ast.unparse(node.slice)}]"
        match self._sources(node, len(self._statements)):
            case [(ast.Attribute(attr="input" | "inputs") as value, _)]:
                return ast.unparse(value)
        return ast.unparse(node)

    def _tf(self, node: ast.AST) -> str:
        return self.file.project.tf_call(self.module, node) or ""

    def _find_computing(self) -> set[ast.stmt]:
        """Those that add to the graph without making a layer, a variable or an input."""
        found, keys = set(), set[str | None]()
        for statement in self._statements:
            stored = {key(self.module, each) for each in self.stored(statement)}
            if isinstance(statement, ast.FunctionDef | ast.ClassDef) or not stored:
                continue
            if self._computes(statement, keys) and not self._builds(statement):
                found.add(statement)
                keys |= stored
            elif isinstance(statement, ast.Assign):
                keys -= stored
        return found

    def _computes(self, statement: ast.stmt, computed: set[str | None]) -> bool:
        kinds, value = self.file.kinds, getattr(statement, "value", None)
        maker = ast.unparse(value.func) if isinstance(value, ast.Call) else ""
        if isinstance(value, ast.GeneratorExp) or maker in ("zip", "map", "enumerate"):
            return True  # it can be read only once, and the function runs many times
        for node in inside(statement, ast.expr):
            if isinstance(getattr(node, "ctx", None), ast.Store) or self._is_static(node):
                continue
            if is_op(self._tf(node)) or method_name(node) in _OF_GRAPHS:
                return True
            if isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
                kind = kinds.of(self.module, node)
                is_operand = isinstance(self.module.parent(node), ast.BinOp | ast.Tuple)
                if key(self.module, node) in computed or kind & Kind.SYMBOLIC:
                    return True
                if kind & Kind.VARIABLE and is_operand:
                    return True
        return False

    def _is_static(self, node: ast.expr) -> bool:
        """Whether only its shape is asked for."""
        outer = self.module.parent(node)
        is_member = isinstance(outer, ast.Attribute) and "shape" in outer.attr
        return is_member or self._tf(outer or node) == "keras.backend.int_shape"

    def _builds(self, statement: ast.stmt) -> bool:
        project = self.file.project
        for module, call in self._calls_from(statement):
            name = project.tf_call(module, call) or ""
            last = name.rpartition(".")[2]
            makes = ("placeholder", "variable", "get_variable", "Variable", "function")
            is_class = name.startswith("keras.") and last[:1].isupper()
            if last in makes or name.startswith(("layers.", "contrib.layers.")):
                return True
            if is_class and not name.startswith(("keras.optimizers.", "keras.losses.")):
                return True
        return False

    def _calls_from(self, node: ast.AST) -> list[tuple[Module, ast.Call]]:
        def following(each: tuple[Module, ast.Call]) -> Iterator[tuple[Module, ast.Call]]:
            owner = each[1].func.value if isinstance(each[1].func, ast.Attribute) else None
            if not (owner and self.file.origins.is_library_object(each[0], owner)):
                for callee in self.file.origins.callees(*each):
                    yield from ((callee.module, x) for x in inside(callee.node, ast.Call))

        return reachable(((self.module, x) for x in inside(node, ast.Call)), following)

    def _definitions(self, node: ast.expr, before: int) -> list[int]:
        """The places of the statements that gave a variable its value, last first."""
        wanted, found = key(self.module, node), []
        for place in reversed(range(before)) if wanted else ():
            statement = self._statements[place]
            if isinstance(statement, ast.FunctionDef | ast.ClassDef):
                continue
            if any(key(self.module, each) == wanted for each in self.stored(statement)):
                found.append(place)
                if isinstance(statement, ast.Assign):
                    break
        return found

    def _read(self, node: ast.AST, before: int) -> None:
        if isinstance(node, ast.expr) and ast.unparse(node) in self._inputs:
            if not isinstance(getattr(node, "ctx", None), ast.Store):
                self.parameters[node] = self._inputs.index(ast.unparse(node))
            return
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript) and self._take(node, before):
            return
        if isinstance(node, ast.Call):
            self._check_call(node)
        for child in ast.iter_child_nodes(node):
            self._read(child, before)

    def _take(self, node: ast.Name | ast.Attribute | ast.Subscript, before: int) -> bool:
        """Whether this is all that there is to read of it."""
        module, statement = self.module, self.module.statement(node)
        is_update = isinstance(module.parent(node), ast.AugAssign)
        if key(module, node) and isinstance(node.ctx, ast.Store) and not is_update:
            self.locals.append(node)
            return True
        space = module.namespace(node)
        is_nested = space is not module.namespace(statement)
        if is_nested and isinstance(node, ast.Name) and space.owner_of(node.id) is space:
            return True  # a comprehension's or a lambda's own
        places = self._definitions(node, before)
        around = [x for x in self._statements[before:][:1] if not isinstance(x, ast.Assign)]
        own = {key(module, x) for each in around if each in self.moved for x in self.stored(each)}
        is_own = key(module, node) in own
        if is_own or any(self._statements[place] in self._computing for place in places):
            self.locals.append(node)
            for place in places:
                self._move(place)
            return True
        kind = self.file.kinds.of(module, node)
        is_listed = isinstance(node, ast.Subscript) and getattr(node.value, "attr", "") == "outputs"
        if isinstance(node, ast.Subscript) and not is_listed:
            return False
        if kind & Kind.FED:
            message = f"`{ast.unparse(node)}` needs a placeholder, and is not built or fed here"
            raise declined(self.file, node, message)
        if kind & Kind.TENSOR:
            self.tensors.append(node)
        elif key(module, node):
            self.outside.append(node)
        return bool(kind & Kind.TENSOR or key(module, node))

    def _move(self, place: int) -> None:
        statement = self._statements[place]
        if statement in self.moved:
            return
        jumps = ast.Return | ast.Yield | ast.Break | ast.Continue | ast.Global | ast.Nonlocal
        if self._builds(statement) or any(isinstance(x, jumps) for x in ast.walk(statement)):
            message = "this statement both builds a model and computes with its tensors"
            raise declined(self.file, statement, message)
        self.moved.add(statement)
        self._read(statement, place)

    def _check_call(self, call: ast.Call) -> None:
        name, method = self._tf(call), method_name(call)
        if name in GRADIENTS or (method == "get_gradients" and len(call.args) == 2):
            known = ("ys", "xs", "grad_ys", "loss", "variables", "name")
            if not set(bind(call, known[:3]) or ["**"]) <= set(known):
                raise declined(self.file, call, "a tape has no such option")
            self.gradients.append(call)
        elif method in _OF_GRAPHS or name in ASSIGNMENTS:
            raise declined(self.file, call, f"the result of `{method or name}` is computed with")
        elif name.endswith(("placeholder", "variable", "Variable")):
            raise declined(self.file, call, "this would be made anew in each call")
        elif name == "keras.backend.learning_phase":
            raise declined(self.file, call, "the learning phase is not among the inputs")
        for module, inner in self._calls_from(ast.Call(call.func, [], []) if name else call)[1:]:
            is_gradient = self.file.project.tf_call(module, inner) in GRADIENTS
            is_elsewhere = module is not self.module or inner not in inside(call, ast.Call)
            if is_elsewhere and (is_gradient or method_name(inner) in _TRAINING):
                raise declined(self.file, call, "this function takes gradients of its own")

    def _sources(self, node: ast.expr, before: int) -> list[tuple[ast.expr, int]] | None:
        """The values that make up a variable, each with the place of its statement."""
        found = []
        for place in reversed(self._definitions(node, before)):
            match self._statements[place]:
                case ast.Assign([ast.Name() | ast.Attribute()], value) | ast.AugAssign(value=value):
                    found.append((value, place))
                case ast.Expr(ast.Call(args=[value])):
                    found.append((value, place))
                case _:
                    return None
        return found or None

    def _is_effect(self, node: ast.expr, before: int) -> bool:
        match node:
            case ast.Call():
                return method_name(node) in _TRAINING or (
                    self.request.fed is not None
                    and (
                        method_name(node) in ASSIGNMENTS
                        or self._tf(node) in (*ASSIGNMENTS, "group")
                    )
                )
            case ast.ListComp(element) | ast.List([element, *_]):
                return self._is_effect(element, before)
        return any(self._is_effect(*each) for each in self._sources(node, before) or ())

    def _add_effects(self, node: ast.expr, before: int, loops: list[ast.comprehension]) -> None:
        match node:
            case ast.Tuple([variable, value]) if not self._is_effect(variable, before):
                self._add(Assignment(variable, "assign", value, loops), before)
            case ast.List(parts) | ast.Tuple(parts):
                for part in parts:
                    self._add_effects(part, before, loops)
            case ast.BinOp(left, ast.Add(), right):
                self._add_effects(ast.List([left, right]), before, loops)
            case ast.Starred(inner):
                self._add_effects(inner, before, loops)
            case ast.ListComp(element, generators) if not any(x.ifs for x in generators):
                self._add_effects(element, before, [*loops, *generators])
            case ast.Call() if self._tf(node) == "group":
                self._add_effects(ast.List(node.args), before, loops)
            case ast.Call() if effect := self._effect_of(node, loops):
                self._add(effect, before)
            case _ if sources := self._sources(node, before):
                for value, place in sources:
                    self.replaced.add(self._statements[place])
                    self._add_effects(value, place, loops)
            case _:
                raise declined(self.file, node, "these updates are not made in this function")

    def _effect_of(self, call: ast.Call, loops: list[ast.comprehension]) -> Effect | None:
        if (name := self._tf(call)) in ASSIGNMENTS and len(call.args) == 2:
            return Assignment(call.args[0], ASSIGNMENTS[name], call.args[1], loops)
        if not isinstance(call.func, ast.Attribute):
            return None
        owner, method = call.func.value, call.func.attr
        if method in ASSIGNMENTS and len(call.args) == 1:
            return Assignment(owner, method, call.args[0], loops)
        count = 0 if loops else len(all_arguments(call))
        if method == "apply_gradients" and count == 1:
            return Application(owner, all_arguments(call)[0])
        if method == "get_updates" and count in (2, 3):
            # Until Keras 2.0.6 the weights came first, and then their constraints.
            order = ("loss", "params") if count == 2 else ("params", "constraints", "loss")
            given = bind(call, order) or {}
            if set(given) == set(order):
                return Training(owner, given["loss"], given["params"])
        if method == "minimize" and count and len(call.args) < 2:
            given = bind(call, ("loss",)) or {}
            if {"loss"} <= set(given) <= {"loss", "var_list", "name"}:
                return Training(owner, given["loss"], given.get("var_list"))
        return None

    def _add(self, effect: Effect, before: int) -> None:
        self.effects.append(effect)
        match effect:
            case Training(_, loss, weights):
                parts = [loss, *filter(None, [weights])]
            case Application(_, pairs):
                parts = [pairs]
            case Assignment(variable, _, value, loops):
                parts = [variable, value, *(x.iter for x in loops)]
        if not isinstance(effect, Assignment):
            self.outside.append(effect.optimizer)
        for part in parts:
            self._read(part, before)

    def _check(self) -> None:
        file, request = self.file, self.request
        for each in request.inputs:
            for origin in file.origins.of(self.module, each):
                is_fed = file.kinds.of(origin.module, origin.node) & Kind.FED
                name = file.project.tf_call(origin.module, origin.node) or ""
                is_plain = name.endswith("placeholder") and file.project.editable(origin.module)
                if is_fed and not is_plain:
                    raise declined(file, each, "this input is computed from a placeholder")
            is_flag = keras_call(file.project, self.module, each) == "backend.learning_phase"
            if not (is_flag or file.kinds.held(self.module, each) & Kind.SYMBOLIC):
                raise declined(file, each, f"it is not clear what `{ast.unparse(each)}` is")
        for optimizer in (x.optimizer for x in self.effects if not isinstance(x, Assignment)):
            made = file.origins.of(self.module, optimizer)
            is_tf1 = any(
                self._tf(x.node) in TF1_OPTIMIZERS for x in made if x.module is self.module
            )
            if not (is_tf1 or file.is_a(optimizer, Kind.OPTIMIZER)):
                raise declined(file, optimizer, "this optimizer is not one of Keras's or TF1's")
        for call in self.gradients:
            if method_name(call) == "get_gradients" and file.program_mentions(
                "clipnorm", "clipvalue"
            ):
                raise declined(file, call, "`get_gradients` also clips")
        is_used = not isinstance(self.module.parent(request.call), ast.Expr | ast.Assign)
        if is_used and self.valueless and any(isinstance(x, Assignment) for x in self.effects):
            raise declined(file, request.call, "the value of an assignment is used")
