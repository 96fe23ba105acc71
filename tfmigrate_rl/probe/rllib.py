"""The steps that are taken with an RLlib model class, on either side."""

import contextlib
import inspect
from typing import Any, Dict, Iterator, List

from . import rllib_legacy, rllib_policies, rllib_trainer
from .rllib_policies import Setup, is_model_class, listed
from .rllib_spaces import from_rllib
from .runtime import describe_error, tf, tf1
from .variables import Ledger

__all__ = ["is_model_class"]


def install(job: Dict[str, Any], ledger: Ledger) -> rllib_trainer.Trainers:
    is_baseline = job["side"] == "baseline"
    if is_baseline:
        rllib_legacy.install(job["dialect"]["registers"])
    adopt = rllib_trainer.adopter(ledger) if "script" in job else None
    return rllib_trainer.install(adopt, is_baseline)


def build(model_class: Any, step: Dict[str, Any], is_baseline: bool) -> Any:
    setup = step["rllib"]
    if not is_baseline:
        return rllib_policies.from_catalog(model_class, setup)
    # The original's Ray is not known, so its options are passed in each way that one has had.
    given = rllib_policies.model_arguments(setup)
    options = given[-1]["custom_options"] = given[-1]["custom_model_config"]
    parameters = inspect.signature(model_class).parameters
    takes_any = any(each.kind == each.VAR_KEYWORD for each in parameters.values())
    named = {name: value for name, value in options.items() if name in parameters}
    heads: Dict[str, Any] = {}
    if setup["dqn"]:
        wrap = from_rllib("models", "ModelCatalog")._wrap_if_needed
        model_class, heads = wrap(model_class, rllib_policies.q_interface()), rllib_policies.Q_HEADS
    with _policy_scope(step["id"]):
        try:
            return model_class(*given, "model", **(options if takes_any else named), **heads)
        except TypeError as error:
            if "unexpected keyword" not in str(error):
                raise
            return model_class(*given, "model", **({} if heads else named), **heads)


@contextlib.contextmanager
def _policy_scope(number: int) -> Iterator[None]:
    if tf.executing_eagerly():
        yield
    else:
        with tf1.variable_scope("probed_policy_{}".format(number)):
            yield


def forward(model: Any, step: Dict[str, Any], ledger: Ledger) -> Dict[str, Any]:
    with _policy_scope(step["on"]["step"]):
        inputs = rllib_policies.model_inputs(model, step["rllib"], step["id"])
        result = rllib_policies.run_model(model, inputs, step.get("training", False))
    for record in ledger.records:
        if record.listed is None and record.step in (step["id"], step["on"]["step"]):
            record.listed = False
    for record in filter(None, map(ledger.find, listed(model.trainable_variables()))):
        record.listed = True
    return result


def listing(model: Any, ledger: Ledger) -> List[int]:
    """The variables that RLlib would save and copy to workers, in order."""
    return [r.index for r in map(ledger.find, listed(model.variables())) if r is not None]


def default_policy(setup: Setup) -> Any:
    """A PPO policy with RLlib's own network: eager if the code runs eagerly, else in a graph."""
    if tf.executing_eagerly():
        return rllib_policies.policy(setup)
    with rllib_policies.own_graph():
        return rllib_policies.policy(setup)


def train_in_policy(model_class: Any, setup: Setup) -> Dict[str, Any]:
    """Train one batch in a real eager policy. Says which of `variables()` it left unchanged."""
    result: Dict[str, Any] = {"algorithm": "DQN" if setup["dqn"] else "PPO"}
    try:
        result["unchanged"] = rllib_policies.train(rllib_policies.policy(setup, model_class), setup)
    except Exception as error:
        result["error"] = describe_error(error)
    return result
