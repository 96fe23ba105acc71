"""A setting or argument that RLlib has renamed, or that a TensorFlow model now needs.

Current Ray defaults to PyTorch and to an API stack that cannot run a `TFModelV2`. A config that
names a custom model or a TensorFlow framework is set to TensorFlow on the old stack: eager, unless
the project still has TF1 code.
`custom_options` becomes `custom_model_config`, `add_time_dimension` gets `seq_lens=`, and keys that
RLlib would now ignore, such as `num_sgd_iter`, get their new names.

```python
config = {"model": {"custom_model": "net", "custom_options": {"width": 8}}, "eager": True}
```

becomes

```python
config = {
    "model": {"custom_model": "net", "custom_model_config": {"width": 8}},
    "framework": "tf2",
    "enable_rl_module_and_learner": False,
    "enable_env_runner_and_connector_v2": False,
}
```
"""

import ast
import re
from collections import defaultdict
from dataclasses import dataclass, field

from tfmigrate_rl.analysis.arguments import bind, is_constant
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api import tf1_uses
from tfmigrate_rl.editing import layout
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.rllib import trainers
from tfmigrate_rl.rules.rllib.imports import rllib_modules
from tfmigrate_rl.rules.rllib.trainers import Entry
from tfmigrate_rl.rules.rule import Rule, Step

COMPUTED_SETTING = Refusal(
    "computed-setting",
    "The old setting's value is computed, so what it should become is not known.",
    'Replace `eager` and `use_pytorch` by `framework` ("tf2" or "torch"), or `max_seq_len=` by '
    "`seq_lens=`.",
)
CUSTOM_MODEL_CONFIG = (1, 0)
SEQ_LENS_KEYWORD = (2, 1)
NEW_STACK_BY_DEFAULT = (2, 40)
OLD_STACK = ("enable_rl_module_and_learner", "enable_env_runner_and_connector_v2")
OLD_SWITCHES = ("eager", "use_pytorch")
_TORCH_KEYS = ("framework", "use_pytorch")


@dataclass(eq=False)
class _Config:
    """A dict as it is written out, or a variable with the entries that statements set in it."""

    display: ast.Dict | ast.Call | None = None
    entries: dict[str, Entry] = field(default_factory=dict)
    last_store: ast.Assign | None = None
    names_model: bool = False


def _run(step: Step) -> None:
    modules = rllib_modules(step.project)
    if not modules:
        return
    framework = _framework(step.project)
    for module in modules:
        if _at_least(step, CUSTOM_MODEL_CONFIG):
            _rename_custom_options(step, module)
            for config in _configs(module):
                if config.names_model or _chooses_tensorflow(config):
                    _set_framework(step, module, config, framework)
                    if _at_least(step, NEW_STACK_BY_DEFAULT) and not _chooses_torch(config):
                        trainers.rename_keys(step, module, config.entries)
            for call in module.nodes(ast.Call):
                _set_on_builder(step, module, call, framework)
        if _at_least(step, SEQ_LENS_KEYWORD):
            trainers.update_calls(step, module)
            for call in module.nodes(ast.Call):
                name = step.project.qualified(module, call.func) or ""
                if name.startswith("ray.rllib.") and name.endswith(".add_time_dimension"):
                    _pass_seq_lens(step, module, call)


def _at_least(step: Step, version: tuple[int, ...]) -> bool:
    return step.target.ray is None or step.target.ray >= version


def _rename_custom_options(step: Step, module: Module) -> None:
    for node in module.nodes(ast.Constant):
        if node.value == "custom_options" and _is_model_key(module, node):
            step.editor(module).replace(node, lambda t: t.replace("options", "model_config"))
            step.fixed(module, node, "`custom_options` is now `custom_model_config`")


def _is_model_key(module: Module, key: ast.Constant) -> bool:
    match module.parent(key):
        case ast.Dict(keys) as display:
            outer = module.parent(display)
            is_model = (
                isinstance(outer, ast.Dict) and _entries(outer).get("model", (0, 0))[1] is display
            )
            return key in keys and (is_model or "custom_model" in _entries(display))
        case (
            ast.Subscript(owner) | ast.Call(ast.Attribute(owner)) | ast.Compare(comparators=[owner])
        ):
            if isinstance(owner, ast.Name):
                owner = module.value(owner) or owner
            return any(
                word in ast.unparse(owner).lower() for word in ("model", "config", "options")
            )
    return False


def _entries(display: ast.AST | None) -> dict[str, Entry]:
    """The entries with a fixed key of `{...}` or `dict(...)`."""
    if isinstance(display, ast.Call) and getattr(display.func, "id", "") == "dict":
        return {each.arg: (each, each.value) for each in display.keywords if each.arg}
    if not isinstance(display, ast.Dict):
        return {}
    pairs = zip(display.keys, display.values, strict=True)
    return {str(key.value): (key, value) for key, value in pairs if isinstance(key, ast.Constant)}


def _configs(module: Module) -> list[_Config]:
    found: dict[object, _Config] = defaultdict(_Config)
    displays: list[ast.Dict | ast.Call] = [*module.nodes(ast.Dict), *module.nodes(ast.Call)]
    for display in displays:
        if entries := _entries(display):
            found[display] = _Config(display, entries)
    for statement in module.nodes(ast.Assign):
        match statement.targets:
            case [ast.Subscript(ast.Name() as name, ast.Constant(str(text)) as key)]:
                config = found[_identity(module, name)]
                config.entries[text] = (key, statement.value)
            case [
                ast.Subscript(
                    ast.Subscript(ast.Name() as name, ast.Constant("model")),
                    ast.Constant("custom_model"),
                )
            ]:
                config = found[_identity(module, name)]
                config.names_model = True
            case _:
                continue
        if config.last_store is None or _depth(module, statement) <= _depth(
            module, config.last_store
        ):
            config.last_store = statement
    for config in found.values():
        model = config.entries.get("model", (None, None))[1]
        model = module.value(model) if isinstance(model, ast.Name) else model
        config.names_model |= "custom_model" in _entries(model)
    return [config for config in found.values() if not _is_part(module, config)]


def _identity(module: Module, name: ast.Name) -> object:
    value = module.value(name)
    return value if _entries(value) else (module.namespace(name), name.id)


def _depth(module: Module, statement: ast.stmt) -> int:
    return sum(1 for _ in module.ancestors(statement))


def _is_part(module: Module, config: _Config) -> bool:
    """One policy's settings, the last of a tuple or a `PolicySpec`, inherit the trainer's."""
    parent = module.parent(config.display) if config.display else None
    call = module.parent(parent) if isinstance(parent, ast.keyword) else parent
    is_spec = isinstance(call, ast.Call) and ast.unparse(call.func).endswith("PolicySpec")
    return is_spec or (isinstance(parent, ast.Tuple) and len(parent.elts) == 4)


def _chooses_tensorflow(config: _Config) -> bool:
    framework = config.entries.get("framework", (None, None))[1]
    beside = config.entries.keys() & {"env", "num_workers", "num_gpus", "lr", "model", "multiagent"}
    return is_constant(framework, "tf", "tfe", "tf2") or bool(beside and "eager" in config.entries)


def _chooses_torch(config: _Config) -> bool:
    framework, switch = (config.entries.get(key, (None, None))[1] for key in _TORCH_KEYS)
    return is_constant(framework, "torch") or is_constant(switch, True)


def _framework(project: Project) -> str:
    """Code that is still TF1's needs graph mode: run eagerly, it would silently stop sharing."""
    for module in project:
        names = {node.attr for node in module.nodes(ast.Attribute)}
        if names & {"get_session", "_sess"} or any(tf1_uses(project, module)):
            return "tf"
    return "tf2"


def _becomes_eager(module: Module, choice: ast.AST, framework: str) -> bool:
    old = ("tf", "tfe") if framework == "tf2" else ("tfe",)
    return is_constant(choice, *old) and not isinstance(module.parent(choice), ast.Compare)


def _set_on_builder(step: Step, module: Module, call: ast.Call, framework: str) -> None:
    """For `PPOConfig().framework("tf")`."""
    name = getattr(call.func, "attr", "")
    given = (bind(call, ["framework"]) or {}).get("framework") if name == "framework" else None
    if given is None or not is_constant(given, "tf", "tfe", "tf2"):
        return
    editor = step.editor(module)
    renames = _becomes_eager(module, given, framework)
    switches = _at_least(step, NEW_STACK_BY_DEFAULT) and OLD_STACK[0] not in module.text
    if renames:
        editor.replace(given, editor.string("tf2"))
    if switches:
        margin = editor.margin(call.args[0] if call.args else call.keywords[0])
        arguments = [f"{key}=False" for key in OLD_STACK]
        stack = layout.call(
            ".api_stack", arguments, column=layout.WIDTH, margin=margin, unit=editor.unit
        )
        editor.replace(call, lambda text: text + stack)
    if renames or switches:
        _report(step, module, given)


def _report(step: Step, module: Module, node: ast.AST) -> None:
    step.fixed(module, node, "the config must ask for TensorFlow, on the API stack that runs it")
    step.note(module, node, "run this with TF_USE_LEGACY_KERAS=1: RLlib cannot train Keras 3")


def _set_framework(step: Step, module: Module, config: _Config, framework: str) -> None:
    entries, editor = config.entries, step.editor(module)
    values = {name: value for name, (_, value) in entries.items()}
    if _chooses_torch(config) or is_constant(values.get(OLD_STACK[0]), True):
        return
    switches = [entries[name] for name in OLD_SWITCHES if name in entries]
    for key, value in switches:
        if not isinstance(value, ast.Constant) or len(switches) + ("framework" in entries) > 1:
            message = "`eager` and `use_pytorch` have given way to `framework`"
            step.decline(module, key, COMPUTED_SETTING, message)
            return
    eager, chosen = editor.string("tf2"), editor.string(framework)
    added: dict[str, str] = {}
    changes: list[ast.AST] = []
    if switches:
        key, value = switches[0]
        editor.replace(key, lambda text: re.sub("|".join(OLD_SWITCHES), "framework", text, count=1))
        editor.replace(value, eager if is_constant(values.get("eager"), True) else chosen)
        changes.append(key)
    elif "framework" not in entries:
        added["framework"] = chosen
    for choice in ast.walk(values["framework"]) if "framework" in values else ():
        if _becomes_eager(module, choice, framework):
            editor.replace(choice, eager)
            changes.append(values["framework"])
    if _at_least(step, NEW_STACK_BY_DEFAULT):
        added |= {name: "False" for name in OLD_STACK if name not in entries}
    place = config.display or config.last_store
    if place is not None and (added or changes):
        _add(step, module, config, {editor.string(name): value for name, value in added.items()})
        _report(step, module, changes[0] if changes else place)


def _add(step: Step, module: Module, config: _Config, added: dict[str, str]) -> None:
    editor, display = step.editor(module), config.display
    if not added:
        return
    if isinstance(display, ast.Call):

        def add_keywords(call: EditableCall) -> None:
            for key, value in added.items():
                call[key[1:-1]] = value

        editor.edit_call(display, (), add_keywords)
        return
    if display is None:
        assert config.last_store is not None
        names = (n for n in ast.walk(config.last_store.targets[0]) if isinstance(n, ast.Name))
        name = next(names).id
        lines = "".join(f"{name}[{key}] = {value}\n" for key, value in added.items())
        editor.insert_after(config.last_store, lines)
        return
    new = [f"{key}: {value}" for key, value in added.items()]
    last = display.keys[-1] or display.values[-1]
    if display.end_lineno != display.values[-1].end_lineno and last.lineno > display.lineno:
        # One entry a line: go above the closing brace, below any comment on the last entry.
        start, end = editor.span(display.values[-1])[1], editor.span(display)[1]
        lines = "".join(f"{editor.margin(last)}{entry},\n" for entry in new)

        def extended(tail: str) -> str:
            above, _, brace = tail.rpartition("\n")
            brackets = len(above) - len(above.lstrip(") \n"))
            brackets = len(above[:brackets].rstrip())
            comma = "" if above[brackets:].lstrip().startswith(",") else ","
            return f"{above[:brackets]}{comma}{above[brackets:]}\n{lines}{brace}"

        editor.replace_span((start, end), extended)
        return
    margin = editor.margin(display)

    def one_a_line(text: str) -> str:
        if layout.comments(text):
            return f"{text[:-1].rstrip(', ')}, {', '.join(new)}}}"
        pairs = zip(display.keys, display.values, strict=True)
        old = [
            f"{editor.text(k)}: {editor.text(v)}" if k else f"**{editor.operand(v)}"
            for k, v in pairs
        ]
        return "{\n" + "".join(f"{margin}{editor.unit}{e},\n" for e in old + new) + margin + "}"

    editor.replace(display, one_a_line)


def _pass_seq_lens(step: Step, module: Module, call: ast.Call) -> None:
    parameters = ("padded_inputs", "seq_lens", "framework")
    given = bind(call, parameters) or {}
    if "max_seq_len" not in given and len(call.args) < 2:
        return
    lengths = given.get("seq_lens") or _sequence_lengths(
        step.project, module, given.get("max_seq_len")
    )
    if lengths is None:
        step.decline(module, call, COMPUTED_SETTING, "`add_time_dimension` now takes `seq_lens=`")
        return
    editor = step.editor(module)

    def edit(editable: EditableCall) -> None:
        editable.rename("max_seq_len", "seq_lens")
        editable["seq_lens"] = editor.original(lengths)
        editable.to_keyword("seq_lens")

    editor.edit_call(call, parameters, edit)
    step.fixed(module, call, "`add_time_dimension` now takes `seq_lens=`")
    limit = given.get("max_seq_len")
    if isinstance(limit, ast.Name) and len(module.uses(module.namespace(limit), limit.id)) == 1:
        editor.remove(module.statement(module.bindings(limit)[0]))


def _sequence_lengths(project: Project, module: Module, limit: ast.expr | None) -> ast.expr | None:
    """`lengths`, if the longest sequence is worked out as `... // tf.shape(lengths)[0]`."""
    limit = module.value(limit) if isinstance(limit, ast.Name) else limit
    match limit:
        case ast.BinOp(_, ast.FloorDiv(), ast.Subscript(shape, ast.Constant(0))):
            if isinstance(shape, ast.Call) and project.tf_call(module, shape) == "shape":
                return shape.args[0] if shape.args else None
            if isinstance(shape, ast.Attribute) and shape.attr == "shape":
                return shape.value
    return None


RULE = Rule(
    "TFM204", "old-rllib-setting", __doc__, (COMPUTED_SETTING, trainers.IGNORED_SETTING), _run
)
