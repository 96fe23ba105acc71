"""The methods and operators of TF1's objects that change along with the session."""

import ast

from tfmigrate_rl.analysis.arguments import bind
from tfmigrate_rl.analysis.names import SUPPORT, Definition
from tfmigrate_rl.analysis.tf_api import entry
from tfmigrate_rl.editing.calls import EditableCall, setting
from tfmigrate_rl.editing.syntax import inside
from tfmigrate_rl.rules.sessions.write.respeller import Respeller

_UNUSED = ("use_locking", "gate_gradients", "aggregation_method", "colocate_gradients_with_ops")
_TRAINING = {
    "minimize": ("loss", "global_step", "var_list", *_UNUSED[1:], "name", "grad_loss"),
    "compute_gradients": ("loss", "var_list", *_UNUSED[1:], "grad_loss"),
    "apply_gradients": ("grads_and_vars", "global_step", "name"),
}
_SAVE = ("sess", "save_path", "global_step", "latest_filename", "meta_graph_suffix")
_NEVER_EQUAL = (
    "In TF1 a tensor never equalled a constant, and that is kept. `tf.equal` compares elements."
)


class MethodRespeller(Respeller):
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
        elif how == "rate" and isinstance(node, ast.Attribute):
            editor.replace(node, lambda _: f"{editor.operand(node.value)}.learning_rate")
        elif how == "variable_dict":
            editor.replace(node, f"{self._support('VariableDict')}()")
        elif how == "owner" and isinstance(node, ast.Attribute):
            editor.replace(node, lambda _: editor.text(node.value))
        elif how == "of_elements" and isinstance(node, ast.Attribute):
            editor.replace(node, lambda _: f"{self._support(node.attr)}({editor.text(node.value)})")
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
        if how == "get_shape":
            editor.replace(node, lambda _: f"{editor.operand(receiver)}.shape")
        elif how == "named":
            editor.replace(node.func, self._support("function_named"))
        elif how == "graph_file":
            graph = f"{self._support('graph_so_far')}()"
            parameters = entry("io.write_graph").parameters
            editor.edit_call(node, parameters, setting({parameters[0]: graph}))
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
        elif how in ("make_one_shot_iterator", "make_initializable_iterator"):
            editor.replace(
                node, lambda _: f"{self._iterator_helper(f'data.{how}')}({editor.text(receiver)})"
            )
        elif how == "load":
            editor.edit_call(
                node,
                ("value", "session"),
                lambda c: f"{editor.operand(receiver)}.assign({c['value']})",
            )
        elif how == "saver":
            allowed = ["sess", "save_path", "global_step", "write_meta_graph"]
            earlier = (x for x in self._step.project if x.path.stem == SUPPORT)
            if all(x.mentions("latest_filename") or not x.mentions("class Saver") for x in earlier):
                allowed.append("latest_filename")
            self._check(node, _SAVE, allowed)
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


def _saver_arguments(call: EditableCall) -> None:
    call.to_keyword("latest_filename")
    call.pop("sess", shift=True)
