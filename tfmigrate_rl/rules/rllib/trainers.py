"""What else a training script must change for a current Ray. Part of the settings rule."""

import ast
from collections.abc import Mapping
from functools import partial

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.trainers import find_trainers
from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.rule import Step

IGNORED_SETTING = Refusal(
    "ignored-setting",
    "Current RLlib takes this key and ignores it, with no error.",
    "Move it to where the message says.",
)
# Current RLlib sets any key that it does not know, and never reads it.
RENAMED = {
    "sgd_minibatch_size": "minibatch_size",
    "num_sgd_iter": "num_epochs",
    "sample_batch_size": "rollout_fragment_length",
    "num_envs_per_worker": "num_envs_per_env_runner",
    "num_cpus_per_worker": "num_cpus_per_env_runner",
    "num_gpus_per_worker": "num_gpus_per_env_runner",
    "learning_starts": "num_steps_sampled_before_learning_starts",
    "timesteps_per_iteration": "min_sample_timesteps_per_iteration",
}
MOVED = {
    "vf_share_layers": '`"model": {"vf_share_layers": ...}`',
    "buffer_size": '`"replay_buffer_config": {"capacity": ...}`',
}
Entry = tuple[ast.expr | ast.keyword, ast.expr]


def rename_keys(step: Step, module: Module, entries: Mapping[str, Entry]) -> None:
    for old, (key, value) in entries.items():
        if old in MOVED and not is_constant(value, False):
            step.decline(module, key, IGNORED_SETTING, f"`{old}` now goes in {MOVED[old]}")
        new = RENAMED.get(old)
        if new is None or new in entries:
            continue
        # The script may read the key back, or set it again.
        reads = [n.slice for n in module.nodes(ast.Subscript) if is_constant(n.slice, old)]
        for node in dict.fromkeys([key, *reads]):
            step.editor(module).replace(node, partial(_renamed, old=old, new=new))
        step.fixed(module, key, f"`{old}` is now `{new}`")


def _renamed(text: str, old: str, new: str) -> str:
    return new.join(text.split(old, 1)) if text.lstrip("'\"").startswith(old) else text


def update_calls(step: Step, module: Module) -> None:
    """The methods of a trainer that the file builds."""
    built = [each.call for each in find_trainers(step.project) if each.module is module]
    targets = (getattr(module.parent(call), "targets", ()) for call in built)
    names = {ast.unparse(target) for each in targets for target in each}
    is_migrating = module.text != step.original.modules[module.path].text
    for node in module.nodes(ast.Attribute):
        if node.attr == "compute_action" and ast.unparse(node.value) in names:
            step.editor(module).replace(
                node, lambda text: text.removesuffix("action") + "single_action"
            )
            step.fixed(module, node, "`compute_action` is now `compute_single_action`")
        elif node.attr == "restore" and is_migrating and ast.unparse(node.value) in names:
            message = "`restore` cannot read an old Ray's checkpoint; `load_old_weights` can"
            step.note(module, node, message)
