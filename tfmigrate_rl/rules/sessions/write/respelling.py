"""The parts of TF1's API that change along with the session."""

import ast
from collections.abc import Sequence

from tfmigrate_rl.analysis.arguments import bind, is_constant
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.tf_api import Role, entry
from tfmigrate_rl.analysis.tf_api.forms import Lifted
from tfmigrate_rl.editing.calls import Edit, EditableCall, dropping
from tfmigrate_rl.editing.syntax import call_of, inside
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions import assignments, refusals
from tfmigrate_rl.rules.sessions.description import Program

_UNUSED = ("use_locking", "gate_gradients", "aggregation_method", "colocate_gradients_with_ops")
_TRAINING = {
    "minimize": ("loss", "global_step", "var_list", *_UNUSED[1:], "name", "grad_loss"),
    "compute_gradients": ("loss", "var_list", *_UNUSED[1:], "grad_loss"),
    "apply_gradients": ("grads_and_vars", "global_step", "name"),
}
_SAVE = ("sess", "save_path", "global_step", "latest_filename", "meta_graph_suffix")
# They change neither what is saved nor where it is found.
_IDLE_IN_SAVER = ("restore_sequentially", "save_relative_paths")
_OF_BATCHES = (
    "tensors",
    "batch_size",
    "min_after_dequeue",
    "seed",
    "enqueue_many",
    "allow_smaller_final_batch",
)
# The arguments that the added module's counterparts take too.
_TAKEN = {
    "train.Saver": ("var_list", "max_to_keep", "keep_checkpoint_every_n_hours"),
    "train.ExponentialMovingAverage": ("decay", "num_updates", "name"),
    "summary.merge": ("inputs",),
    "train.string_input_producer": ("string_tensor", "num_epochs", "shuffle", "seed"),
    "train.slice_input_producer": ("tensor_list", "num_epochs", "shuffle", "seed"),
    **dict.fromkeys(("train.batch", "train.shuffle_batch"), _OF_BATCHES),
    **dict.fromkeys(("WholeFileReader", "TFRecordReader"), ()),
    "TextLineReader": ("skip_header_lines",),
    "summary.FileWriter": ("logdir", "graph", "max_queue", "flush_secs", "graph_def"),
}
_NEVER_EQUAL = (
    "In TF1 a tensor never equalled a constant, and that is kept. `tf.equal` compares elements."
)
_EXPORT = "This is now a TF2 SavedModel with the same signature. Load it by `tf.saved_model.load`."


def changes(name: str) -> bool:
    """Whether this rule rewrites or removes that name."""
    return isinstance(entry(name).form, Lifted) and entry(name).role is not Role.SWITCH


class Respeller:
    def __init__(self, step: Step, program: Program, module: Module) -> None:
        self._step, self._module, self._editor = step, module, step.editor(module)
        self._program = program

    def name(self, node: ast.expr, name: str, how: str | None) -> None:
        """`how` is what following the program showed about the call."""
        known = entry(name)
        helper = known.target.removeprefix("support.") if known.form else ""
        if isinstance(self._module.parent(node), ast.arg):  # as an annotation
            self._editor.replace(node, f"{self._tf(node)}.Tensor")
        elif known.role is Role.QUEUE:
            self._queue(node, name)
        elif known.role is Role.CHECKS_START:
            value = "True" if name == "is_variable_initialized" else f"[], {self._tf(node)}.string"
            self._edit(node, name, lambda _: f"{self._tf(node)}.constant({value})")
        elif name.endswith("start_queue_runners"):
            self._no_threads(self._call(node))
        elif name == "graph_util.convert_variables_to_constants":
            self._check(self._call(node), known.parameters, known.parameters[:3])
            self._edit(
                node, name, lambda call: f"{self._support(helper)}({call['output_node_names']})"
            )
        elif known.role is Role.PLACEHOLDER:
            self._placeholder(node, name, how)
        elif name in assignments.FUNCTIONS:
            self._assignment(node, name)
        elif known.role is Role.OPTIMIZER:
            self._optimizer(node, helper, name)
        elif known.role is Role.SCHEDULE:
            self._schedule(node, name)
        elif known.role is Role.GLOBAL_STEP:
            options = "create=False" if name.endswith(".get_global_step") else ""
            self._edit(node, name, lambda _: f"{self._support(helper)}({options})")
        elif name == "train.global_step":
            self._edit(node, name, lambda call: f"int({call['global_step_tensor']})")
        elif name == "summary.FileWriter":
            self._writer(node, name)
        elif name == "saved_model.simple_save":
            self._only(node, name, entry("support.simple_save").parameters, None)
            self._step.note(self._module, node, _EXPORT)
        elif name == "summary.merge" and not (self._gathers() and self._is_collected(node)):
            self._only(node, name, ("inputs", "collections"), dropping("collections"))
        elif name == "train.Saver":
            self._only(node, name, _TAKEN[name], None, self._idle_settings(node, name))
        elif name in _TAKEN:
            more = self._add_state if known.role is Role.MOVING_AVERAGE else None
            self._only(node, name, _TAKEN[name], more)
        elif known.role is Role.SUMMARY:
            allowed = [each for each in known.parameters if each != "family"]
            self._only(node, name, allowed, lambda call: call.rename("op", "tensor"))
        elif name in ("summary.merge_all", "get_collection"):
            self._gather_summaries(node, name)
        elif known.role is Role.ITERATOR and call_of(self._module, node):
            self._iterator(node, name)
        elif helper and known.role not in (Role.INITIALIZES_ALL, Role.INITIALIZES_SOME):
            self._editor.replace(node, lambda _: self._support(helper))

    def _queue(self, node: ast.expr, name: str) -> None:
        parameters, tuning = entry(name).parameters, ("capacity", "num_threads", "name")
        given = self._check(self._call(node), parameters, (*_TAKEN[name], *tuning))

        def change(call: EditableCall) -> None:
            for each in reversed(parameters[2:]):
                if each in call:
                    call.to_keyword(each)
            call.drop(*(each for each in given if each not in _TAKEN[name]))
            call.function = self._support(entry(name).target.removeprefix("support."))

        self._edit(node, name, change)

    def _no_threads(self, call: ast.Call) -> None:
        if isinstance(statement := self._module.parent(call), ast.Expr):
            self._editor.delete(statement)
        else:
            self._editor.replace(call, "[]")

    def initializer(self, node: ast.AST) -> None:
        """One that is run to reset variables."""
        reset = self._support("resetter")
        if isinstance(node, ast.Attribute):
            self._editor.replace(node, lambda _: f"{reset}({self._editor.text(node.value)})")
            return
        assert isinstance(node, ast.Call)

        def change(call: EditableCall) -> str:
            chosen = (
                call["var_list"] if "var_list" in call else f"{self._support('scoped_variables')}()"
            )
            return f"{reset}({chosen})"

        self._editor.edit_call(node, ("var_list", "name"), change)

    def method(self, node: ast.AST, how: str) -> None:
        editor = self._editor
        if how == "op" and isinstance(outer := self._module.parent(node), ast.Attribute):
            assert isinstance(node, ast.Attribute)
            editor.replace(outer, lambda _: f"{editor.operand(node.value)}.name[:-2]")
        elif how == "split":
            assert isinstance(node, ast.With)
            calls = (x for x in node.items if "control_dependencies" in ast.unparse(x))
            editor.remove_with_items(node, calls)
        elif how == "variable_dict":
            editor.replace(node, f"{self._support('VariableDict')}()")
        elif how == "owner" and isinstance(node, ast.Attribute):
            editor.replace(node, lambda _: editor.text(node.value))
        elif how == "zipped":
            self._zipped(node)
        elif how == "dropped":
            editor.remove(self._module.statement(node))
        elif isinstance(node, ast.Compare):
            self._comparison(node)
        elif isinstance(node, ast.Call):
            self._method_call(node, how)

    def _comparison(self, node: ast.Compare) -> None:
        editor, kind = self._editor, type(node.ops[0])
        helper = self._support({ast.Eq: "identical", ast.NotEq: "distinct"}.get(kind, "among"))
        head = f"not {helper}" if kind is ast.NotIn else helper
        sides = (node.left, *node.comparators)
        editor.replace(node, lambda _: f"{head}({', '.join(map(editor.operand, sides))})")
        if kind in (ast.Eq, ast.NotEq) and any(isinstance(x, ast.Constant) for x in sides):
            self._step.note(self._module, node, _NEVER_EQUAL)

    def _zipped(self, node: ast.AST) -> None:
        """Pairs of placeholders and values become one entry, with the list of the values."""
        editor, calls = self._editor, inside(node, ast.Call)
        keys, values = next(x for x in calls if ast.unparse(x.func) == "zip").args[:2]
        text = editor.text
        match node:
            case ast.For(body=[ast.Assign([ast.Subscript(feeds), *_]), *_]):
                editor.replace_statement(
                    node, lambda: f"{text(feeds)}[{text(keys)}] = list({text(values)})"
                )
            case _:
                editor.replace(node, lambda _: f"{{{text(keys)}: list({text(values)})}}")

    def _method_call(self, node: ast.Call, how: str) -> None:
        editor = self._editor
        receiver: ast.expr = getattr(node.func, "value", node.func)
        wrappers = {
            "make_one_shot_iterator": "iterate",
            "make_initializable_iterator": "RestartableIterator",
        }
        if how == "get_shape":
            editor.replace(node, lambda _: f"{editor.operand(receiver)}.shape")
        elif how == "named":
            editor.replace(node.func, self._support("function_named"))
        elif how == "variable_set":
            editor.replace(node.func, self._support("VariableSet"))
        elif how == "slots":
            editor.replace(node, lambda _: f"list({editor.operand(receiver)}.state.values())")
        elif how == "value":
            editor.replace(node, lambda _: f"{self._tf(node)}.identity({editor.text(receiver)})")
        elif how == "searched":
            self._search(node, receiver)
        elif how == "seeded_start":
            editor.replace(node, lambda text: f"{self._support('first_draw')}(lambda: {text})")
        elif how in wrappers:
            editor.replace(
                node, lambda _: f"{self._support(wrappers[how])}({editor.text(receiver)})"
            )
        elif how == "load":
            editor.edit_call(
                node,
                ("value", "session"),
                lambda c: f"{editor.operand(receiver)}.assign({c['value']})",
            )
        elif how == "saver":
            self._check(node, _SAVE, ("sess", "save_path", "global_step", "write_meta_graph"))
            editor.edit_call(node, _SAVE, _saver_arguments)
        elif how in _TRAINING:
            self._training(node, how)
        elif how in ("optimizer", "tensor_settings") and not self._has_own_constructor(node):
            editor.edit_call(node, (), self._add_state)

    def _has_own_constructor(self, call: ast.Call) -> bool:
        cls = self._step.project.resolve(self._module, call.func)
        if isinstance(cls, Definition) and isinstance(cls.node, ast.ClassDef):
            return self._step.project.method(cls, "__init__") is not None
        return False

    def _search(self, node: ast.Call, items: ast.expr) -> None:
        """`index` or `remove`, with a tensor."""
        editor, removes = self._editor, getattr(node.func, "attr", "") == "remove"

        def change(_: str) -> str:
            index = (
                f"{self._support('index_in')}({editor.text(items)}, {editor.text(node.args[0])})"
            )
            return f"{editor.operand(items)}.pop({index})" if removes else index

        editor.replace(node, change)

    def _training(self, node: ast.Call, how: str) -> None:
        given = bind(node, _TRAINING[how]) or {}
        if how == "minimize" and "grad_loss" in given:
            raise self._declined(node, "`grad_loss` has no rewrite here")

        def change(call: EditableCall) -> None:
            call.drop(*_UNUSED, "name")
            has_list = not given.keys().isdisjoint({"var_list", "**"})
            if how == "compute_gradients" and self._program.has_table and not has_list:
                call["var_list"] = f"{self._support('scoped_variables')}(trainable=True)"

        self._editor.edit_call(node, _TRAINING[how], change)

    def _placeholder(self, node: ast.expr, name: str, how: str | None) -> None:
        def change(call: EditableCall) -> str | None:
            if how == "computed_default":
                return f"{self._tf(node)}.ensure_shape({call['input']}, {call['shape']})"
            is_key = self._program.composition is not None
            if name == "placeholder_with_default":
                call.function = self._support("Input" if is_key else "OptionalInput")
                for each in ("name", "shape", "input"):
                    if is_key and each in call:
                        call.to_keyword(each)
                call.rename("input", "default")
                return None
            if name != "placeholder" and not is_key:
                raise self._declined(node, "a sparse input has no spec")
            helper = "Input" if name == "placeholder" else "SparseInput"
            call.function = self._support(helper) if is_key else f"{self._tf(node)}.TensorSpec"
            if "shape" not in call:
                call["shape"] = "None"
            call.to_position("shape", 0)
            call.to_position("dtype", 1)
            return None

        self._edit(node, name, change)

    def _assignment(self, node: ast.expr, name: str) -> None:
        call = self._call(node)
        if message := assignments.obstacle(call, name):
            raise self._declined(call, message)
        assignments.respell(self._editor, call, name, lambda: self._tf(node))

    def _optimizer(self, node: ast.expr, rule: str, name: str) -> None:
        owner = self._module.parent(node)
        if name == "train.Optimizer" and isinstance(owner, ast.ClassDef):
            own = {each.name for each in owner.body if isinstance(each, ast.FunctionDef)}
            if not own >= {"compute_gradients", "apply_gradients"}:
                raise self._declined(node, "this class counts on TF1 to apply its gradients")
        head = node
        for _ in name.split(".")[2:]:
            head = getattr(head, "value", head)
        self._editor.replace(head, lambda _: self._support(rule))
        if head is node and (call := call_of(self._module, node)):
            self._editor.edit_call(call, entry(name).parameters, dropping("use_locking"))

    def _iterator(self, node: ast.expr, name: str) -> None:
        taken = entry(name).parameters[:1] or ("output_types", "output_shapes")
        parameters = (*taken, "shared_name")
        self._check(self._call(node), parameters, parameters)

        def change(call: EditableCall) -> None:
            call.drop("shared_name", "output_classes")
            call.function = self._support(entry(name).target.removeprefix("support."))

        self._editor.edit_call(self._call(node), parameters, change)

    def _add_state(self, call: EditableCall) -> None:
        if self._program.lists_slots:
            call["state"] = self._support("listed_state")

    def _schedule(self, node: ast.expr, name: str) -> None:
        parameters, target = entry(name).parameters, entry(name).target

        def change(call: EditableCall) -> str:
            call.pop("name")
            if "alpha" in call:
                call.to_keyword("alpha")
            count = call.pop("global_step" if "global_step" in parameters else "x", shift=True)
            call.rename("learning_rate", "initial_learning_rate")
            call.function = self._tf(node) + target.removeprefix("tf")
            return call.code(f"({count})")

        self._edit(node, name, change)

    def _writer(self, node: ast.expr, name: str) -> None:
        if (bind(self._call(node), entry(name).parameters) or {}).keys() & {"graph", "graph_def"}:
            self._step.note(self._module, node, "The log no longer holds a picture of the graph.")
        self._only(node, name, _TAKEN[name], dropping("graph", "graph_def"))

    def _gathers(self) -> bool:
        return any(
            x in ("summary.merge_all", "get_collection") for *_, x in self._program.references
        )

    def _is_collected(self, merge: ast.expr) -> bool:
        """A name in the place of `collections` put it in one for each letter."""
        given = bind(self._call(merge), ("inputs", "collections", "name")) or {}
        return not isinstance(given.get("collections"), ast.Constant)

    def _gather_summaries(self, node: ast.expr, name: str) -> None:
        merges = name != "get_collection"

        def change(call: EditableCall) -> str:
            chosen = [call["scope"]] if "scope" in call else []
            if "GraphKeys.SUMMARIES" not in call.get("key", "GraphKeys.SUMMARIES"):
                chosen.append(f"key={call['key']}")
            made = f"{self._support('made_summaries')}({', '.join(chosen)})"
            return f"{self._support('merge_summaries')}({made})" if merges else made

        self._check(self._call(node), ("key", "scope"), ("key", "scope"))
        self._edit(node, name, change)

    def _idle_settings(self, saver: ast.expr, name: str) -> list[str]:
        given = bind(self._call(saver), entry(name).parameters) or {}
        is_usual = ast.unparse(given.get("write_version", saver)).endswith(("V2", "2"))
        return [*_IDLE_IN_SAVER, *["write_version"] * is_usual]

    def _only(
        self,
        node: ast.expr,
        name: str,
        allowed: Sequence[str],
        more: Edit | None,
        idle: Sequence[str] = (),
    ) -> None:
        """A helper of the same use, which takes the `allowed` arguments and needs no `idle` one."""
        given = self._check(self._call(node), entry(name).parameters, [*allowed, *idle, "name"])

        def change(call: EditableCall) -> None:
            call.drop(*(each for each in given if each not in allowed))
            call.function = self._support(entry(name).target.removeprefix("support."))
            if more:
                more(call)

        self._edit(node, name, change)

    def _check(
        self, call: ast.Call, parameters: Sequence[str], allowed: Sequence[str]
    ) -> dict[str, ast.expr]:
        given = bind(call, parameters)
        if given is None:
            raise self._declined(call, "its arguments are hidden behind `*`")
        for name, value in given.items():
            is_usual = is_constant(value, None, name == "validate_shape")
            if name not in allowed and not is_usual:
                raise self._declined(call, f"the argument `{name}` has no equal")
        return given

    def _edit(self, node: ast.expr, name: str, edit: Edit) -> None:
        call, parameters = self._call(node), entry(name).parameters
        if (given := bind(call, parameters)) is None or "**" in given:
            raise self._declined(call, "its arguments are hidden behind `*`")
        self._editor.edit_call(call, parameters, edit)

    def _call(self, node: ast.expr) -> ast.Call:
        if (call := call_of(self._module, node)) is None:
            raise self._declined(node, f"`{ast.unparse(node)}` is passed on, not called")
        return call

    def _support(self, name: str) -> str:
        return self._step.support(self._module, name)

    def _tf(self, node: ast.AST) -> str:
        """A `tf` that is `compat.v1` will do: a later rule makes it plain."""
        names = inside(self._module.statement(node), ast.Name)
        return "tf" if any(each.id == "tf" for each in names) else self._step.tf(self._module)

    def _declined(self, node: ast.AST, message: str) -> Declined:
        return Declined(self._module, node, refusals.GRAPH_API, message)


def _saver_arguments(call: EditableCall) -> None:
    call.pop("sess", shift=True)
