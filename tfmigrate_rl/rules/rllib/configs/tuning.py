"""Decide what becomes of the arguments of Tune's entry points and of `ray.init`."""

from collections.abc import Callable, Iterable

from tfmigrate_rl.rules.rllib.configs import ray_table, refusals
from tfmigrate_rl.rules.rllib.configs.decisions import (
    AbsolutePath,
    Decisions,
    Setting,
    key,
    shown,
)
from tfmigrate_rl.rules.rllib.configs.successors import ADVICE

EXPERIMENT = "Experiment"
_RENAMED = {
    EXPERIMENT: {
        "checkpoint_freq": "checkpoint_config/checkpoint_frequency",
        "checkpoint_at_end": "checkpoint_config/checkpoint_at_end",
        "keep_checkpoints_num": "checkpoint_config/num_to_keep",
        "checkpoint_score_attr": "checkpoint_config/checkpoint_score_attribute",
    },
    "init": {
        "include_webui": "include_dashboard",
        "webui_host": "dashboard_host",
        "redis_address": "address",
        "memory": "_memory",
        "temp_dir": "_temp_dir",
        "redis_password": "_redis_password",
        "plasma_directory": "_plasma_directory",
    },
}
_WITHOUT_EFFECT = (
    *("queue_trials", "with_server", "server_port", "sync_on_checkpoint", "ray_auto_init"),
    *("global_checkpoint_period", "redis_max_memory", "lru_evict", "driver_object_store_memory"),
)
_ALSO_TAKEN = ("env", "run", "experiments")


def decide(call: str, settings: Iterable[Setting], metric: Callable[[str], str]) -> Decisions:
    """`metric` gives today's name for a result."""
    out = Decisions()
    old, new = (side.calls.get(call) for side in (ray_table.old(), ray_table.new()))
    for setting in settings:
        name, *inner = setting.key
        if inner:
            if name == "stop" and metric(inner[0]) != inner[0]:
                out.move(setting, (name, metric(inner[0])))
        elif name == "local_dir":
            out.move(setting, ("storage_path",), value=AbsolutePath())
        elif old is None or new is None:
            continue
        elif name in _RENAMED.get(call, ()):
            out.move(setting, key(_RENAMED[call][name]))
        elif name == "local_mode":
            out.drop(setting)
            if setting.value is not False:
                out.notes.append("Ray has no local mode; with no env runners, one process samples")
        elif name in new or name in _ALSO_TAKEN:
            continue
        elif name.lstrip("_") in _WITHOUT_EFFECT or setting.value == old.get(name, ...):
            out.drop(setting)
        else:
            advice = ADVICE.get(name, "nothing has taken its place")
            message = f"{shown(setting.key)} is gone: {advice}"
            out.decline(setting, refusals.REJECTED_SETTING, message)
    return out
