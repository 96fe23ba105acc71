"""A setting, argument or result that RLlib or Tune has renamed, moved or given another default.

Current Ray defaults to PyTorch and to an API stack that cannot run a `TFModelV2`, and it ignores
most old keys with no error. The rule follows each config however it is built, in Python and in
YAML. It sets TensorFlow on the old stack: eager, unless the project still has TF1 code. Each old
key gets its new name or place, or is a finding, and the defaults that have changed are spelled out.

Around the config it updates `policy_mapping_fn`, callbacks, the names of results, `local_dir` and
Tune's other arguments, and `add_time_dimension`. [RLlib](rllib.md#configs) has the details.

```python
config = {"model": {"custom_model": "net"}, "num_sgd_iter": 5, "vf_share_layers": True}
tune.run("PPO", config=config, stop={"episode_reward_mean": 150})
```

becomes

```python
config = {
    "model": {"custom_model": "net", "vf_share_layers": True},
    "num_epochs": 5,
    "framework": "tf2",
    "enable_rl_module_and_learner": False,
    "enable_env_runner_and_connector_v2": False,
    "rollout_fragment_length": 200,
    "normalize_actions": False,
    "clip_actions": True,
}
tune.run("PPO", config=config, stop={"env_runners/episode_reward_mean": 150})
```
"""

import ast
from collections.abc import Container, Sequence
from typing import TYPE_CHECKING

from tfmigrate_rl.analysis.arguments import bind, is_constant
from tfmigrate_rl.analysis.dict_flow import parts
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api import tf1_uses
from tfmigrate_rl.analysis.trainers import RayFlow, ray_flow
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.model.findings import Finding
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.rules.rllib.configs import hooks, lookups, methods, refusals
from tfmigrate_rl.rules.rllib.configs.era import era_of
from tfmigrate_rl.rules.rllib.configs.migrating import Migration
from tfmigrate_rl.rules.rllib.configs.refusals import COMPUTED_SETTING
from tfmigrate_rl.rules.rllib.imports import rllib_modules
from tfmigrate_rl.rules.rule import OUTSIDE_PATHS, Rule, Step
from tfmigrate_rl.sources.source import Source

if TYPE_CHECKING:
    from tfmigrate_rl.rules.rllib.configs.yaml_files import YamlFile

CUSTOM_MODEL_CONFIG = (1, 0)
SEQ_LENS_KEYWORD = (2, 1)
NEW_STACK_BY_DEFAULT = (2, 40)
_RLLIB_CODES = "TFM2"


def _run(step: Step) -> None:
    modules = [step.project.modules[each.path] for each in rllib_modules(step.original)]
    if not modules or not _at_least(step, CUSTOM_MODEL_CONFIG):
        return
    flow, framework = ray_flow(step.project), _framework(step.project)
    had_session = _borrows_session(step.original) and framework == "tf2"
    era = era_of(modules[0].path, (x.text for x in step.original), needs_eager=had_session)
    migration = Migration(step, flow, era, framework)
    migration.update_configs(is_current=_at_least(step, NEW_STACK_BY_DEFAULT))
    if _at_least(step, NEW_STACK_BY_DEFAULT):
        _update_surroundings(step, flow, migration, is_old=era.has_ray_1_defaults)
    for module in modules:
        _rename_custom_options(step, module, migration.settled)
        for call in module.nodes(ast.Call) if _at_least(step, SEQ_LENS_KEYWORD) else ():
            name = step.project.qualified(module, call.func) or ""
            if name.startswith("ray.rllib.") and name.endswith(".add_time_dimension"):
                _pass_seq_lens(step, module, call)
    migration.finish()


def _update_surroundings(step: Step, flow: RayFlow, migration: Migration, *, is_old: bool) -> None:
    configs = migration.configs
    results = lookups.Results(step, flow, trains=bool(configs))
    if configs or not flow.trainers:
        migration.update_experiments(results.metric)
        hooks.update_reports(step, flow)
    lookups.follow_config_reads(step, flow, configs)
    hooks.update_config_hooks(step, flow, configs)
    hooks.update_callback_classes(step)
    migrated = set(parts(each.thing for each in configs))
    for module in filter(step.project.editable, step.project):
        results.follow(module)
        methods.update(step, flow, module, migrated, is_old=is_old)
        hooks.report_episode_members(step, module)


def migrate_yaml(
    source: Source, old: Sequence[str], new: Sequence[str], left: Sequence[Finding], target: Target
) -> "YamlFile":
    """Given the project's Python before and after the rules, and what they declined in it."""
    from tfmigrate_rl.rules.rllib.configs.yaml_files import YamlFile  # most runs need no YAML

    file = YamlFile(source.path, source.text, RULE.code)
    if target.ray is None or target.ray >= NEW_STACK_BY_DEFAULT:
        has_tf1 = any(not each.code.startswith(_RLLIB_CODES) for each in left)
        file.migrate(old, new, "tf" if has_tf1 else "tf2")
    return file


def _at_least(step: Step, version: tuple[int, ...]) -> bool:
    return step.target.ray is None or step.target.ray >= version


def _rename_custom_options(step: Step, module: Module, settled: Container[object]) -> None:
    for node in module.nodes(ast.Constant):
        if node.value == "custom_options" and node not in settled and _is_model_key(module, node):
            step.editor(module).replace(node, lambda t: t.replace("options", "model_config"))
            step.fixed(module, node, "`custom_options` is now `custom_model_config`")


def _is_model_key(module: Module, key: ast.Constant) -> bool:
    match module.parent(key):
        case ast.Dict(keys) as display:
            outer = module.parent(display)
            pairs = (
                zip(outer.keys, outer.values, strict=True) if isinstance(outer, ast.Dict) else ()
            )
            is_model = any(is_constant(name, "model") and value is display for name, value in pairs)
            return key in keys and (is_model or any(is_constant(x, "custom_model") for x in keys))
        case (
            ast.Subscript(owner) | ast.Call(ast.Attribute(owner)) | ast.Compare(comparators=[owner])
        ):
            if isinstance(owner, ast.Name):
                owner = module.value(owner) or owner
            return any(
                word in ast.unparse(owner).lower() for word in ("model", "config", "options")
            )
    return False


def _framework(project: Project) -> str:
    """Code that is still TF1's needs graph mode: run eagerly, it would silently stop sharing."""
    has_tf1 = any(any(tf1_uses(project, module)) for module in project)
    return "tf" if has_tf1 or _borrows_session(project) else "tf2"


def _borrows_session(project: Project) -> bool:
    names = (node.attr for module in project for node in module.nodes(ast.Attribute))
    return any(name in ("get_session", "_sess") for name in names)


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


RULE = Rule("TFM204", "old-rllib-setting", __doc__, (*refusals.ALL, OUTSIDE_PATHS), _run)
