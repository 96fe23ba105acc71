"""A training script whose config, on the target's RLlib, cannot train one batch.

These findings come from running the migrated script, so they need `rewrite` or `--verify`. Each
config that reaches a trainer or Tune is validated, its policies are built, RLlib's sampler steps
the real environment with them, and they learn from that batch. No cluster is started. The finding
is at the last line of the project that ran, or else at the call that was given the config.

```python
config = {"env": Maze, "model": {"custom_model": "never_registered"}}
tune.run(PPO, config=config)
```
"""

import ast
from pathlib import Path

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.programs import looks_like_script
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.model.contract_faults import NOTE, ModelClass
from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.rllib.contract import statement_at
from tfmigrate_rl.rules.rllib.imports import rllib_modules
from tfmigrate_rl.rules.rule import Rule, Step

REFUSALS = (
    Refusal(
        "rejected-by-ray",
        "An import fails, or the target's Ray does not accept this call or config.",
        "Follow the message. The other findings in the file may name the cause.",
    ),
    Refusal(
        "failing-environment",
        "RLlib cannot make the environment, or step it with the config's policies.",
        "Give it gymnasium's `reset` and `step`, and observations that lie in its own space.",
    ),
    Refusal(
        "failing-policy",
        "RLlib cannot build a policy from this config, or train it on a real batch.",
        "Make that line work under the config's `framework`, for the environment's spaces.",
    ),
)
_STARTS_TRAINING = ("ray.tune", "ray.rllib.algorithms", "ray.rllib.agents")


def training_scripts(project: Project, root: Path) -> list[ModelClass]:
    """Those that may reach a trainer. Each is a model without a name."""
    starters = {module.path for module in rllib_modules(project) if _may_start(project, module)}
    return [
        ModelClass(root, module.path, "")
        for module in (filter(project.editable, project) if starters else ())
        if (looks_like_script(module) or _may_start(project, module, at_import=True))
        and not starters.isdisjoint(project.loaded_by([module.path]))
    ]


def _may_start(project: Project, module: Module, at_import: bool = False) -> bool:
    calls = module.calls_in(None) if at_import else module.nodes(ast.Call)
    names = (project.qualified(module, call.func) or "" for call in calls)
    return any(name.startswith(_STARTS_TRAINING) and "register" not in name for name in names)


def _run(step: Step) -> None:
    seen = set()
    for fault in (each for each in step.target.contract_faults if not each.model.name):
        script = step.project.modules.get(fault.model.path)
        if script is None or (fault.site, fault.message) in seen:
            continue
        seen.add((fault.site, fault.message))
        module, node = statement_at(step, fault) or (script, script.tree.body[-1])
        if fault.kind == NOTE:
            step.note(module, node, fault.message)
        else:
            refusal = next(each for each in REFUSALS if each.name == fault.kind)
            step.decline(module, node, refusal, fault.message)


RULE = Rule("TFM221", "rllib-training", __doc__, REFUSALS, _run)
