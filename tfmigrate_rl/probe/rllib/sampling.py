"""Trains a config's policies on one batch from its real environment, on Ray 2.

The policies are built directly, and RLlib's own sampler steps the environment with them. There is
no Algorithm, worker or cluster.
"""

import types
from typing import Any, Dict, Iterator

import numpy as np

from .policies import listed
from .spaces import from_rllib

ROWS, MORE_BATCHES = 32, 7


class Worker(types.SimpleNamespace):
    """As much of a worker as the sampler reads."""

    def __getattr__(self, name: str) -> Any:
        raise PermissionError("verification does not allow a worker, whose {} is read".format(name))


def train_a_batch(config: Any, default_class: Any, env: Any, stage: Any) -> Dict[str, Any]:
    """`stage` is told what is being done. Gives the numbers of steps and of changed variables."""
    # Past the validation, which ties these to the size of a whole iteration.
    config.rollout_fragment_length, config.num_env_runners = ROWS, 0
    stage("building its policies")
    specs, is_trained = config.get_multi_agent_setup(env=env, default_policy_class=default_class)
    # With room for all, since it would put the others into a cluster's object store.
    policies = from_rllib("policy.policy_map", "PolicyMap")(capacity=len(specs) + 1)
    for name in sorted(specs):
        policies[name] = _policy(name, specs[name], config)
    stage("stepping its environment")
    batch = _sample(config, policies, env)
    stage("training on that batch")
    moved = [
        has_moved
        for name, rows in sorted(batch.policy_batches.items())
        if is_trained is None or is_trained(name, batch)
        for has_moved in _learn(policies[name], rows)
    ]
    return {"steps": batch.env_steps(), "moved": sum(moved), "variables": len(moved)}


def _policy(name: str, spec: Any, config: Any) -> Any:
    own, observed = spec.config, spec.observation_space
    own.worker_index = 0
    if config.preprocessor_pref is not None and not config._disable_preprocessor_api:
        prepare = from_rllib("models", "ModelCatalog").get_preprocessor_for_space
        preprocessor = prepare(observed, own.model, include_multi_binary=False)
        observed = observed if preprocessor is None else preprocessor.observation_space
    chosen = from_rllib("utils.tf_utils", "get_tf_eager_cls_if_necessary")(spec.policy_class, own)
    create = from_rllib("utils.policy", "create_policy_for_framework")
    policy = create(name, chosen, own, observed, spec.action_space)
    if policy.agent_connectors is None:
        from_rllib("connectors.util", "create_connectors_for_policy")(policy, own)
    if not policy._model_init_state_automatically_added:
        policy._update_model_view_requirements_from_init_state()
    return policy


def _sample(config: Any, policies: Dict[str, Any], env: Any) -> Any:
    worker = Worker(config=config, policy_map=policies, policy_mapping_fn=config.policy_mapping_fn)
    vars(worker).update(env=env, worker_index=0, get_policy=policies.get)
    sampler = from_rllib("evaluation.sampler", "SyncSampler")(
        worker=worker,
        env=from_rllib("env.base_env", "convert_to_base_env")(env),
        clip_rewards=config.clip_rewards,
        rollout_fragment_length=ROWS,
        callbacks=config.callbacks_class(),
        multiple_episodes_in_batch=True,
        observation_fn=config.observation_fn,
    )
    batch = sampler.next().as_multi_agent()
    # A short batch may hold no episode's end, where callbacks and the next `reset` run.
    for _ in range(MORE_BATCHES):
        if sampler.get_metrics():
            break
        sampler.next()
    return batch


def _learn(policy: Any, rows: Any) -> Iterator[bool]:
    model = getattr(policy, "model", None)
    if model is None:
        return  # a scripted opponent
    # A replay buffer would add these.
    rows["weights"] = rows.get("weights", np.ones(len(rows), np.float32))
    before = _values(policy)
    policy.learn_on_batch(rows)
    for old, new in zip(before, _values(policy)):
        yield not np.array_equal(old, new)


def _values(policy: Any) -> Any:
    variables, session = listed(policy.model.trainable_variables()), policy.get_session()
    return session.run(variables) if session else [variable.numpy() for variable in variables]
