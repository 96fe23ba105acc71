"""A session or graph that is there only to configure Keras 2, or to let threads call `predict`.

Keras 3 needs neither. Memory growth and a ban on GPUs become `tf.config`. A session that also
runs something is left to session lifting.

```python
config = tf.ConfigProto()
config.gpu_options.allow_growth = True
K.set_session(tf.Session(config=config))
graph = tf.get_default_graph()
with graph.as_default():
    model.predict(state)
```

becomes

```python
allow_memory_growth()
model.predict(state)
```
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

from tfmigrate_rl.analysis.arguments import all_arguments, is_constant, positional
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.transitive import reachable
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.editing.syntax import call_around, call_of, inside, last_word
from tfmigrate_rl.rules.keras import refusals
from tfmigrate_rl.rules.keras.file import KerasFile, keras_files
from tfmigrate_rl.rules.keras.kinds import Kind
from tfmigrate_rl.rules.rule import Rule, Step

_SESSIONS = ("Session", "InteractiveSession", "keras.backend.get_session")
_GRAPHS = ("Graph", "get_default_graph")
_CONFIGS = ("ConfigProto", "GPUOptions")
_MAKERS = (*_SESSIONS, *_GRAPHS, *_CONFIGS)
_INITIALIZERS = ("global_variables_initializer", "initialize_all_variables")
_OWN_GRAPH = re.compile(
    r"placeholder\w*|get_variable|variable_scope|get_collection|train\.Saver|assign"
    r"|(contrib\.)?layers\..*|(trainable|global)_variables|keras\.backend\.placeholder"
)
_PREPARATIONS = (
    *(f"_make_{each}_function" for each in ("predict", "train", "test")),
    "manual_variable_initialization",
)
_PHASED = re.compile(
    r"(?i).*(dropout|batch_?norm|gaussiannoise|_phase|applications|load_model|model_from_).*"
)


def _tf(file: KerasFile, node: ast.AST | None) -> str:
    if name := file.called(node):
        return f"keras.{name}"
    return file.project.tf_call(file.module, node) or ""


def _mentions(files: list[KerasFile]) -> list[tuple[KerasFile, ast.expr]]:
    """It tries only expressions that end in a word under which one was stored or passed."""
    by_word = defaultdict(list)
    for file in files:
        nodes = file.module.nodes
        for node in (*nodes(ast.Call), *nodes(ast.Name), *nodes(ast.Attribute)):
            if not isinstance(getattr(node, "ctx", None), ast.Store):
                by_word[last_word(node)].append((file, node))

    def following(mention: tuple[KerasFile, ast.expr]) -> Iterator[tuple[KerasFile, ast.expr]]:
        for word in _later_words(*mention):
            for file, node in by_word.pop(word, ()):
                found = file.origins.of(file.module, node)
                if any(_tf(file.beside(x.module), x.node) in _MAKERS and not x.path for x in found):
                    yield file, node

    made = (
        (x, call) for x in files for call in x.module.nodes(ast.Call) if _tf(x, call) in _MAKERS
    )
    return reachable(made, following)


def _later_words(file: KerasFile, node: ast.expr) -> list[str]:
    module, call = file.module, call_around(file.module, node)
    stored = (x for x in inside(module.statement(node), ast.expr) if _is_stored(x))
    callees = file.origins.callees(module, call) if call else []
    parameters = (x.arg for callee in callees for x in inside(callee.node, ast.arg))
    return [*map(last_word, stored), *parameters, module.function_name(node)]


def _is_stored(node: ast.expr) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store)


class _Scaffolding:
    """The sessions, graphs and configurations of a program, and every mention of them."""

    def __init__(self, files: list[KerasFile]) -> None:
        self._files = files
        self._gone: dict[ast.stmt, KerasFile] = {}
        self._items: dict[ast.With, tuple[KerasFile, list[ast.withitem]]] = {}
        self._passed: list[tuple[KerasFile, ast.expr]] = []
        self._returned: list[tuple[KerasFile, ast.expr]] = []
        self._logged: list[tuple[KerasFile, ast.Call]] = []
        self._mentions = _mentions(files)

    def remove(self) -> bool:
        """Whether all of it could go."""
        if not self._mentions or not all(self._plan(*each) for each in self._mentions):
            return False
        if not all(file.project.editable(file.module) for file, _ in self._mentions):
            return False
        gone = {node for statement in self._gone for node in ast.walk(statement)}
        for file, node in self._passed:
            if node not in gone:
                self._stop_passing(file, node)
        self._remove_makers(gone)
        for file in dict.fromkeys(self._gone.values()):
            own = (statement for statement, home in self._gone.items() if home is file)
            _remove(file, [each for each in own if not _becomes_settings(file, each)])
        for statement, (file, items) in self._items.items():
            file.editor.remove_with_items(statement, items)
            file.fixed(statement, "Keras 3 needs no session or graph")
        for file, call in self._logged:
            file.edit_call(call, ("logdir", "graph"), lambda each: each.drop("graph"))
        touched = {file for file, _ in self._mentions}
        self._files[0].step.tie(*(file.module for file in touched))
        return True

    def _plan(self, file: KerasFile, node: ast.expr) -> bool:
        module = file.module
        statement, whole = module.statement(node), module.with_attributes(node)
        members = ast.unparse(whole).removeprefix(ast.unparse(node)).removeprefix(".graph")
        call, around = call_of(module, whole), call_around(module, whole)
        holder = module.parent(call or whole)
        is_whole = isinstance(statement, ast.Expr) and statement.value is call
        if isinstance(holder, ast.withitem) and members in ("", ".as_default"):
            assert isinstance(statement, ast.With)
            self._items.setdefault(statement, (file, []))[1].append(holder)
        elif call:
            starts = members == ".run" and all(self._initializes(file, x) for x in call.args)
            if not (is_whole and (starts or members in (".close", ".finalize", ".as_default"))):
                return False
            self._gone[statement] = file
        elif isinstance(statement, ast.Assign) and (whole in statement.targets or not members):
            if holder is not statement:
                return self._plan_argument(file, whole, around)
            self._gone[statement] = file
        elif isinstance(holder, ast.Return | ast.Expr) and not members:
            self._returned.append((file, node))
        else:
            return not members and self._plan_argument(file, whole, around)
        return True

    def _plan_argument(self, file: KerasFile, node: ast.expr, call: ast.Call | None) -> bool:
        name = _tf(file, call)
        if call and name.endswith(("FileWriter", "SummaryWriter")):
            self._logged.append((file, call))
        elif call and name == "keras.backend.set_session":
            self._gone[file.module.statement(call)] = file
        elif call and not name and file.origins.callees(file.module, call):
            self._passed.append((file, node))
        else:
            return name in (*_SESSIONS, *_CONFIGS)
        return True

    def _initializes(self, file: KerasFile, node: ast.expr) -> bool:
        found = file.origins.of(file.module, node)
        if not found or any(x.module is not file.module for x in found):
            return False
        if not all(_tf(file, x.node) in _INITIALIZERS for x in found):
            return False
        self._gone.update({file.module.statement(x.node): file for x in found})
        return True

    def _remove_makers(self, gone: set[ast.AST]) -> None:
        """A function that only made a session still applies its settings, and gives None."""
        for file, node in self._returned:
            self._gone[file.module.statement(node)] = file
        for file, node in self._mentions:
            statement = file.module.statement(node)
            is_helper = isinstance(node, ast.Call) and not _tf(file, node)
            if is_helper and node in gone and statement in self._gone:
                del self._gone[statement]
                file.editor.replace_statement(statement, file.editor.original(node))
                file.fixed(statement, "Keras 3 needs no session")

    def _stop_passing(self, file: KerasFile, node: ast.expr) -> None:
        call = call_around(file.module, node)
        assert call is not None
        parameter = self._only_parameter(file, call, node)
        if parameter is None:
            file.editor.replace(node, "None")
        else:
            home, name = parameter
            by_place = tuple("#session" if x is node else f"#{n}" for n, x in enumerate(call.args))

            def edit(edited: EditableCall) -> None:
                edited.pop("#session" if node in call.args else name.arg, shift=True)

            file.edit_call(call, by_place, edit)
            _remove_parameter(file.beside(home), name)
        file.fixed(node, "Keras 3 needs no session")

    def _only_parameter(
        self, file: KerasFile, call: ast.Call, node: ast.expr
    ) -> tuple[Module, ast.arg] | None:
        """The constructor's parameter that takes it, if every call in sight passes a session."""
        origins, passed = file.origins, [each for _, each in self._passed]
        match origins.callees(file.module, call):
            case [Definition(home, ast.FunctionDef("__init__", accepted) as function)]:
                callers = origins.callers(home, function)
                for parameter in positional(accepted)[
                    1 : len(accepted.args) - len(accepted.defaults)
                ]:
                    given = [each for _, each in origins.passed(home, parameter)]
                    is_all = len(given) == len(callers) and all(x in passed for x in given)
                    if node in given and is_all and file.project.editable(home):
                        return home, parameter
        return None


def _remove_parameter(file: KerasFile, parameter: ast.arg) -> None:
    accepted = file.module.parent(parameter)
    assert isinstance(accepted, ast.arguments)
    before = accepted.args[accepted.args.index(parameter) - 1]
    file.editor.replace_span((file.editor.span(before)[1], file.editor.span(parameter)[1]), "")


def _remove(file: KerasFile, statements: list[ast.stmt]) -> None:
    file.delete(statements)
    for statement in statements:
        file.fixed(statement, "Keras 3 has no session or graph")


def _becomes_settings(file: KerasFile, statement: ast.stmt) -> bool:
    """GPUs can be hidden only before the first model is built, so that is not done in a class."""
    editor, module = file.editor, file.module
    settings = {x.arg: x.value for x in inside(statement, ast.keyword) if x.arg != "config"}
    match statement:
        case ast.Assign([ast.Attribute(attr=name)], value) if isinstance(value, ast.Constant):
            settings[name] = value
    settings.pop("gpu_options", None)
    lines, is_early = [], not module.method_class(module.function(statement))
    if is_constant(settings.get("allow_growth"), True):
        del settings["allow_growth"]
        lines.append(f"{file.support('allow_memory_growth')}()")
    counts = ast.unparse(settings.get("device_count") or ast.Dict([], []))
    if is_early and "'GPU': 0" in counts:
        del settings["device_count"]
        lines.append(
            f"{file.step.tf(module)}.config.set_visible_devices([], {editor.string('GPU')})"
        )
    if lines:
        editor.replace_statement(statement, "\n".join(lines))
        file.fixed(statement, "a session's settings are now those of `tf.config`")
    if lost := sorted(set(map(str, settings)) - {"graph", "allow_soft_placement"}):
        message = f"A session's {', '.join(lost)} went with it. See `tf.config` for such settings."
        file.step.note(module, statement, message)
    return bool(lines)


def _preparations(file: KerasFile) -> Iterator[ast.stmt]:
    for statement in file.module.nodes(ast.Expr):
        call, name = statement.value, file.called(statement.value)
        is_phase = name == "backend.set_learning_phase"
        if is_phase and _depends_on_phase(file):
            message = "there is no global learning phase: pass `training=` to the model"
            file.refuse(call, refusals.GONE, message)
        elif is_phase or last_word(call) in _PREPARATIONS:
            yield statement


def _depends_on_phase(file: KerasFile) -> bool:
    """By what its code uses or loads. An unused import or a comment is no layer."""
    for module in file.near:
        used = (*module.nodes(ast.Name), *module.nodes(ast.Attribute))
        words = {file.project.qualified(module, each) or last_word(each) for each in used}
        words |= {each.arg or "" for each in module.nodes(ast.keyword)}
        if any(_PHASED.fullmatch(x) for x in words if not x.endswith("set_learning_phase")):
            return True
    return False


def _introductions(file: KerasFile) -> Iterator[ast.stmt]:
    """What is left is an ordinary session, which Keras no longer has to be told about."""
    for call, name in file.calls():
        statement = file.module.statement(call)
        is_plain = not any(inside(each, ast.Call) for each in all_arguments(call))
        if name == "backend.set_session" and isinstance(statement, ast.Expr) and is_plain:
            yield statement


def _has_only_models(files: list[KerasFile]) -> bool:
    """Whether the project has a session or graph, but builds nothing in it but Keras models."""
    project = files[0].project
    names = {name for module in project for _, name in project.tf_references(module)}
    made = (file.kinds.of(file.module, call) for file in files for call, _ in file.calls())
    if not any(name in _MAKERS or name.endswith("et_session") for name in names):
        return False
    return not any(map(_OWN_GRAPH.fullmatch, names)) and any(kind & Kind.MODEL for kind in made)


def _run(step: Step) -> None:
    files = keras_files(step)
    everything = [files[0].beside(module) for module in step.project] if files else []
    is_gone = files and _has_only_models(everything) and _Scaffolding(everything).remove()
    for file in files:
        _remove(file, [*_preparations(file), *(() if is_gone else _introductions(file))])


RULE = Rule("TFM504", "keras-session", __doc__, (refusals.GONE, refusals.KERAS_STAYS), _run)
