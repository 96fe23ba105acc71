"""The steps that are taken with an RLlib model class, on either side."""

import contextlib
import functools
import inspect
from typing import Any, Dict, Iterator, List

from ..context import describe_error, tf, tf1, wrap
from ..course import Course
from ..observers.variables import Ledger
from . import old_ray, policies, stray_assignments, trainer
from .policies import Setup, listed
from .spaces import from_rllib


def install(job: Dict[str, Any], ledger: Ledger, course: Course) -> trainer.Trainers:
    is_original = job["side"] == "original"
    if is_original:
        old_ray.install(job["dialect"]["registers"], bool(job["old_gym"]))
    adopt = trainer.adopter(ledger) if "script" in job else None
    if adopt is not None:
        base = from_rllib("models.modelv2", "ModelV2")
        wrap(base, "value_function", functools.partial(_zero_value, course))
    if adopt is not None and is_original:
        adopt = functools.partial(stray_assignments.allowing, adopt, course)
    return trainer.install(adopt, is_original, course)


def _zero_value(course: Course, _: Any, model: Any) -> Any:
    """Lets both sides of a script build a policy. The contract's check reports the lack."""
    course.use("a value of zero, for a model that has no `value_function`")
    return tf.zeros(tf.shape(model.last_output())[:1])


def build(model_class: Any, step: Dict[str, Any], is_original: bool) -> Any:
    setup = step["rllib"]
    if not is_original:
        return policies.from_catalog(model_class, setup)
    # The original's Ray is not known, so its options are passed in each way that one has had.
    given = policies.model_arguments(setup)
    options = given[-1]["custom_options"] = given[-1]["custom_model_config"]
    parameters = inspect.signature(model_class).parameters
    takes_any = any(each.kind == each.VAR_KEYWORD for each in parameters.values())
    named = {name: value for name, value in options.items() if name in parameters}
    heads: Dict[str, Any] = {}
    if setup["dqn"]:
        wrap = from_rllib("models", "ModelCatalog")._wrap_if_needed
        model_class, heads = wrap(model_class, policies.q_interface()), policies.Q_HEADS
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
        inputs = policies.model_inputs(model, step["rllib"], step["id"])
        result = policies.run_model(model, inputs, step.get("training", False))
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
        return policies.policy(setup)
    with policies.own_graph():
        return policies.policy(setup)


def train_in_policy(model_class: Any, setup: Setup) -> Dict[str, Any]:
    """Train one batch in a real eager policy. Says which of `variables()` it left unchanged."""
    result: Dict[str, Any] = {"algorithm": "DQN" if setup["dqn"] else "PPO"}
    try:
        result["unchanged"] = policies.train(policies.policy(setup, model_class), setup)
    except Exception as error:
        result["error"] = describe_error(error)
    return result
