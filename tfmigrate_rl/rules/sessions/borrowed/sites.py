"""Plan the eager form of one file's reads and writes. Nothing is edited until all have one."""

import ast
from collections.abc import Callable
from functools import partial

from tfmigrate_rl.analysis.arguments import bind
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing.editor import Editor
from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions import assignments
from tfmigrate_rl.rules.sessions.borrowed import refusals
from tfmigrate_rl.rules.sessions.borrowed.sessions import Sessions
from tfmigrate_rl.rules.sessions.borrowed.variables import WEIGHT_LISTS, WEIGHTS, Variables

_BATCH_SETTER = "keras.backend.batch_set_value"


class Sites:
    def __init__(self, step: Step, module: Module) -> None:
        self._step, self._project, self._module = step, step.project, module
        self.sessions = Sessions(step.project, module)
        self._ops = assignments.Ops(step.project, module)
        self._variables = Variables(step.project, module)
        self.edits: list[tuple[ast.AST, str, Callable[[], None]]] = []
        self._understood: set[ast.AST] = set()

    def plan(self) -> None:
        calls = self._module.nodes(ast.Call)
        for call in calls:
            self._plan_call(call)
        for statement in self._module.nodes(ast.With):
            self._plan_with(statement)
        for mention in self.sessions.mentions():
            self._plan_mention(mention)
        for call in calls:
            is_op = self._variables.is_write(call) and self.sessions.sources
            if is_op and call not in self._understood:
                self._plan_stray(call)

    def _plan_stray(self, call: ast.Call) -> None:
        """A draw that is made outside the policy's graph made TF1 raise, so no run is changed."""
        is_bare = isinstance(self._module.parent(call), ast.Expr) and not self.sessions.covers(call)
        is_drawn = bool(call.args) and self._variables.is_fresh_value(call, call.args[-1])
        if not (is_bare and is_drawn and self.sessions.of_policies):
            raise self._declined(call, refusals.STORED_OP, "this op is built, but not run here")
        self._plan_ops(self._module.statement(call), call)
        note = "TF1 refused this value, which was of another graph. Now the assignment is made"
        tell = partial(self._step.note, self._module, call, note)
        self._edit(call, "an assignment from outside the graph", tell)

    def _plan_call(self, call: ast.Call) -> None:
        name = self._project.tf_call(self._module, call)
        if name == assignments.SETTER:
            self._respell(call, name)
        elif name == _BATCH_SETTER:
            self._plan_batch(call)
        elif isinstance(call.func, ast.Attribute) and name is None and self.sessions.sources:
            method, owner = call.func.attr, call.func.value
            if method == "run" and self.sessions.is_session(owner):
                self._understood.add(owner)
                self._plan_run(call, self._only(call, ("fetches",), "fetches"))
            elif method in ("eval", "run") and self._in_session(
                call, owner, ("feed_dict", "session")
            ):
                self._only(call, ("feed_dict", "session"), None)
                self._plan_run(call, owner)
            elif method == "load" and self._in_session(call, owner, ("value", "session")):
                value = self._only(call, ("value", "session"), "value")
                self._as_method(call, "Variable.load", owner, "assign", value)

    def _in_session(self, call: ast.Call, owner: ast.expr, parameters: tuple[str, ...]) -> bool:
        session = (bind(call, parameters) or {}).get("session")
        if session is not None:
            self._understood.add(session)
            return self.sessions.is_session(session)
        is_ours = self._variables.is_variable(owner) or self._ops.is_op(self._ops.origin(owner))
        return self.sessions.covers(call) and (is_ours or ast.unparse(call.func).endswith(".eval"))

    def _only(self, call: ast.Call, parameters: tuple[str, ...], wanted: str | None) -> ast.expr:
        bound = bind(call, parameters)
        if bound is None or bound.keys() - {wanted, "session"} or (wanted and wanted not in bound):
            raise self._declined(call, refusals.OTHER_WORK, "this run is fed, so it uses the graph")
        return bound[wanted] if wanted else call

    def _plan_run(self, call: ast.Call, fetch: ast.expr) -> None:
        statement = self._module.statement(call)
        discarded = isinstance(self._module.parent(call), ast.Expr)
        origin = self._ops.origin(fetch)
        if self._ops.is_op(origin) or self._ops.is_op_list(fetch):
            if not discarded and not self._variables.is_write(origin):
                raise self._declined(call, refusals.OTHER_WORK, "the results of these ops are used")
            self._plan_ops(statement, fetch)
            self._require_current(statement, origin)
            what = "a session's assignment"
            if not discarded:
                self._as_method(call, what, fetch, "numpy")
            elif isinstance(fetch, ast.Name):
                self._edit(call, what, lambda: self._editor.delete(statement))
            else:
                self._edit(call, what, lambda: self._ops.execute(self._editor, statement, fetch))
        elif self._variables.is_variable(fetch) or self._variables.is_fresh_value(call, fetch):
            self._as_method(call, "a session's read", fetch, "numpy")
        elif self._variables.is_variable_list(fetch):
            name = self._step.fresh_name(self._module, "variable")
            head = f"[{name}.numpy() for {name} in "
            self._replace(call, "a session's read", lambda: f"{head}{self._editor.text(fetch)}]")
        else:
            message = f"`{ast.unparse(fetch)}` is not known to be a variable"
            raise self._declined(call, refusals.OTHER_WORK, message)

    def _require_current(self, run: ast.stmt, ops: ast.expr) -> None:
        """An eager tensor keeps the value that it was built with, where a graph's did not."""
        block = self._module.block(run)
        planned = {self._module.statement(node) for node, _, _ in self.edits} - {run}
        for tensor in self._variables.stored_tensors(ops):
            built = self._module.statement(tensor)
            is_before = built in block and built.lineno < run.lineno
            between = block[block.index(built) + 1 : block.index(run)] if is_before else ()
            inside = {node for each in between for node in ast.walk(each)}
            if not is_before or (inside & planned) - {self._module.statement(ops)}:
                message = "this tensor is computed anew by a later run"
                raise self._declined(tensor, refusals.STORED_OP, message)

    def _plan_ops(self, run: ast.stmt, node: ast.expr) -> None:
        """Accept ops that are built for this run alone, with nothing run in between."""
        if isinstance(node, ast.Name):
            return self._plan_stored(run, node)
        if isinstance(node, ast.Attribute):
            return self._plan_initializer(node)
        for part in self._ops.parts(node):
            self._plan_ops(run, part)
        if isinstance(node, ast.Call):
            self._understood.add(node)
            name = self._project.tf_call(self._module, node)
            if name in assignments.FUNCTIONS:
                self._respell(node, name)
            elif name == "group":
                self._replace(node, "tf.group", lambda: self._group(node))
        return None

    def _plan_stored(self, run: ast.stmt, name: ast.Name) -> None:
        module, value = self._module, self._ops.origin(name)
        built, block = module.statement(value), module.block(run)
        appends = self._ops.appended(name)
        between = block[block.index(built) + 1 : block.index(run)] if built in block else None
        inside = {node for statement in between or () for node in ast.walk(statement)}
        planned = {node for node, _, _ in self.edits}
        if between is None or not self._ops.is_only_use(name) or not inside >= {*appends}:
            raise self._declined(
                value, refusals.STORED_OP, f"`{name.id}` is run later, or more than once"
            )
        leaves = ast.Return | ast.Break | ast.Continue | ast.Raise
        if inside & planned or (not appends and any(isinstance(n, leaves) for n in inside)):
            raise self._declined(
                value, refusals.STORED_OP, f"other work comes before `{name.id}` is run"
            )
        for part in [*appends.values()] or [value]:
            self._plan_ops(run, part)
        if isinstance(run, ast.Expr) and name in ast.iter_child_nodes(run.value):
            self._edit(value, "", lambda: self._ops.execute_where_built(self._editor, name))

    def _plan_initializer(self, node: ast.Attribute) -> None:
        weight, layer = node.value, None
        if isinstance(weight, ast.Attribute) and weight.attr in WEIGHTS:
            layer = weight.value
        elif isinstance(weight, ast.Name) and isinstance(
            items := self._variables.looped(weight), ast.Attribute
        ):
            layer = items.value if WEIGHT_LISTS.fullmatch(items.attr) else None
        if layer is None:
            message = f"the layer of `{ast.unparse(weight)}` is not known"
            raise self._declined(node, refusals.INITIALIZER_UNKNOWN, message)

        def text() -> str:
            reset = self._step.support(self._module, "reset_weight")
            return f"{reset}({self._editor.text(layer)}, {self._editor.text(weight)})"

        self._replace(node, "Variable.initializer", text)

    def _plan_batch(self, call: ast.Call) -> None:
        statement = self._module.statement(call)
        if not isinstance(self._module.parent(call), ast.Expr) or len(call.args) != 1:
            raise self._declined(
                call, refusals.STORED_OP, "batch_set_value is not a statement of its own"
            )

        def edit() -> None:
            editor = self._editor
            key, value = (self._step.fresh_name(self._module, n) for n in ("variable", "value"))
            body = f"{editor.unit}{key}.assign({value})"
            editor.replace_statement(
                statement,
                lambda: f"for {key}, {value} in {self._editor.text(call.args[0])}:\n{body}",
            )

        self._edit(call, "K.batch_set_value", edit)

    def _plan_with(self, statement: ast.With) -> None:
        items = [item for item in statement.items if self.sessions.is_context(item.context_expr)]
        for item in items:
            self._understood.update(ast.walk(item.context_expr))
        if items:
            self._edit(
                statement,
                "a block under a session or its graph",
                lambda: self._editor.remove_with_items(statement, items),
            )

    def _plan_mention(self, node: ast.expr) -> None:
        if node in self._understood:
            return
        parent = self._module.parent(node)
        if parent and self.sessions.is_graph(parent):
            parent = self._module.parent(parent)
        if not isinstance(parent, ast.Assign) or not all(
            self.sessions.is_session(target) or self.sessions.is_graph(target)
            for target in parent.targets
        ):
            raise self._declined(node, refusals.OTHER_WORK, "the session is used or handed on here")
        self._edit(node, "a session", lambda: self._editor.delete(parent))

    # Edits

    def _edit(self, node: ast.AST, what: str, edit: Callable[[], None]) -> None:
        self.edits.append((node, what, edit))

    def _replace(self, node: ast.AST, what: str, text: Callable[[], str]) -> None:
        self._edit(node, what, lambda: self._editor.replace(node, lambda _: text()))

    def _respell(self, call: ast.Call, name: str) -> None:
        if message := assignments.obstacle(call, name):
            raise self._declined(call, refusals.OTHER_WORK, message)
        tf = partial(self._step.tf, self._module)
        self._edit(call, f"tf.{name}", lambda: assignments.respell(self._editor, call, name, tf))

    def _as_method(
        self, old: ast.Call, what: str, owner: ast.expr, method: str, *values: ast.expr
    ) -> None:
        def text() -> str:
            editor = self._editor
            function = f"{editor.operand(owner)}.{method}"
            return editor.call_at(old, function, [*map(editor.text, values)])

        self._replace(old, what, text)

    def _group(self, call: ast.Call) -> str:
        return f"[{', '.join(map(self._editor.text, call.args))}]"

    @property
    def _editor(self) -> Editor:
        return self._step.editor(self._module)

    def _declined(self, node: ast.AST, refusal: Refusal, message: str) -> Declined:
        return Declined(self._module, node, refusal, message)
