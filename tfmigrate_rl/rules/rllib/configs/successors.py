"""What took the place of each old name. The derived table shows only that a name is gone."""

import re

from tfmigrate_rl.rules.rllib.configs import ray_table

REPLAY = "replay_buffer_config"
RENAMED = {
    "buffer_size": f"{REPLAY}/capacity",
    "collect_metrics_timeout": "metrics_episode_collection_timeout_s",
    "custom_resources_per_worker": "custom_resources_per_env_runner",
    "evaluation_num_episodes": "evaluation_duration",
    "evaluation_num_workers": "evaluation_num_env_runners",
    "ignore_worker_failures": "ignore_env_runner_failures",
    "learning_starts": "num_steps_sampled_before_learning_starts",
    "max_sample_requests_in_flight_per_worker": "max_requests_in_flight_per_env_runner",
    "metrics_smoothing_episodes": "metrics_num_episodes_for_smoothing",
    "min_iter_time_s": "min_time_s_per_iteration",
    "model/lstm_use_prev_action_reward": "model/lstm_use_prev_action",
    "num_cpus_for_driver": "num_cpus_for_main_process",
    "num_cpus_per_worker": "num_cpus_per_env_runner",
    "num_data_loader_buffers": "num_multi_gpu_tower_stacks",
    "num_envs_per_worker": "num_envs_per_env_runner",
    "num_gpus_per_worker": "num_gpus_per_env_runner",
    "num_sgd_iter": "num_epochs",
    "num_workers": "num_env_runners",
    "policy_model": "policy_model_config",
    "prioritized_replay_alpha": f"{REPLAY}/prioritized_replay_alpha",
    "prioritized_replay_beta": f"{REPLAY}/prioritized_replay_beta",
    "prioritized_replay_eps": f"{REPLAY}/prioritized_replay_eps",
    "Q_model": "q_model_config",
    "replay_sequence_length": f"{REPLAY}/replay_sequence_length",
    "sgd_minibatch_size": "minibatch_size",
    "synchronize_filters": "update_worker_filter_stats",
    "timesteps_per_iteration": "min_sample_timesteps_per_iteration",
    "vf_share_layers": "model/vf_share_layers",
    "worker_side_prioritization": f"{REPLAY}/worker_side_prioritization",
    # Those of the releases before and after 1.0.
    "min_sample_timesteps_per_reporting": "min_sample_timesteps_per_iteration",
    "min_time_s_per_reporting": "min_time_s_per_iteration",
    "min_train_timesteps_per_reporting": "min_train_timesteps_per_iteration",
    "model/custom_options": "model/custom_model_config",
    "num_cpus_for_local_worker": "num_cpus_for_main_process",
    "num_rollout_workers": "num_env_runners",
    "policy_model/hidden_activation": "policy_model/fcnet_activation",
    "policy_model/hidden_layer_sizes": "policy_model/fcnet_hiddens",
    "Q_model/hidden_activation": "Q_model/fcnet_activation",
    "Q_model/hidden_layer_sizes": "Q_model/fcnet_hiddens",
    "recreate_failed_workers": "restart_failed_env_runners",
    "sample_batch_size": "rollout_fragment_length",
}
SECTIONS = ("model", "multiagent", "exploration_config", "env_config", REPLAY)
UNMERGED = ("Q_model", "policy_model", "optimization")
"""Ray 1.0 laid these sections over their defaults. Now they replace them."""

WITHOUT_EFFECT = (
    *("memory", "memory_per_worker", "object_store_memory", "object_store_memory_per_worker"),
    *("_use_trajectory_view_api", "no_eager_on_workers", "num_aggregation_workers"),
    *("always_attach_evaluation_results", "_disable_execution_plan_api", "enable_connectors"),
    *("_enable_learner_api", "_enable_rl_module_api", "_enable_new_api_stack"),
)
"""They chose how the work is done or what is reserved for it, and change no result."""

_TIME_LIMIT = "`gymnasium.wrappers.TimeLimit`"
_RECORD = "wrap the environment in `gymnasium.wrappers.RecordVideo`"
_FIXED_BETA = "the replay buffer's beta now stays at `prioritized_replay_beta`"
ADVICE = {
    "horizon": f"episodes will not be cut short; wrap the environment in {_TIME_LIMIT}",
    "soft_horizon": "the environment is now reset whenever an episode ends",
    "no_done_at_end": "have the environment report its ends as `truncated`, not `terminated`",
    "monitor": _RECORD,
    "record_env": _RECORD,
    "input_evaluation": "name the estimators in `off_policy_estimation_methods`",
    "final_prioritized_replay_beta": _FIXED_BETA,
    "prioritized_replay_beta_annealing_timesteps": _FIXED_BETA,
    "use_state_preprocessor": "give the layers in `q_model_config` and `policy_model_config`",
    "multiagent/replay_mode": f"set `replay_mode` in `{REPLAY}`",
    "replay_buffer_size": "MARWIL now trains on the batches as it reads them",
    "sample_async": "sampling is now always synchronous",
    "shuffle_sequences": "minibatches are now always shuffled",
    "upload_dir": "give the URI as `storage_path`",
    "loggers": "pass logger callbacks to Tune as `callbacks`",
}
EPISODES = "env_runners"


def episode_statistic(name: str) -> bool:
    """Whether a result that was at the top is now under EPISODES."""
    first = name.partition("/")[0]
    return first in ray_table.old().results and first in ray_table.new().results


def metric(name: str) -> str:
    """Today's name for a result, as Tune joins it with slashes."""
    name = re.sub(r"\bsampler_results\b", EPISODES, name)
    for prefix in ("", "evaluation/", "min-"):
        if name.startswith(prefix) and episode_statistic(rest := name.removeprefix(prefix)):
            return f"{prefix}{EPISODES}/{rest}"
    return name
