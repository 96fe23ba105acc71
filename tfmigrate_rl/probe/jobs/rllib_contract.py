"""The job that checks the RLlib models of one migrated file against what RLlib needs of them."""

import json
import os
import random
from typing import Any, Callable, Dict, Iterable, List, Optional

import numpy as np

from .. import context
from ..context import describe_error, tf, tf1
from ..course import Course
from ..driving import modules
from ..rllib import checks, copies, policies, trainer
from ..rllib.checks import BuiltModel, Fault
from ..rllib.policies import ROWS, Setup, listed
from ..rllib.setups import Attempt, SetupSearch
from ..stand_ins import packages

# A model with a batch size written into it most often has one of these.
OTHER_ROWS = (1, 32)
BUILT = 10000
# With these open, a policy cannot be built, and its error would say nothing new.
STOP_A_POLICY = {"missing-value", "value-shape", "output-width", "keras-3"}


def run(job: Dict[str, Any], out_dir: str) -> None:
    with open(os.path.join(out_dir, "contract.json"), "w") as file:
        json.dump(_reports(job), file)


def _reports(job: Dict[str, Any]) -> Dict[str, Any]:
    if hasattr(tf.keras, "ops"):
        message = "the target's `tf.keras` is Keras 3, on which RLlib cannot build a policy"
        report = {"faults": [checks.fault("keras-3", message)], "sample": None}
        return {model["name"]: report for model in job["models"]}
    context.enter_project()
    packages.install(job, Course(None, is_original=False), {})
    trainer.install()
    try:
        module = modules.load(job["path"])
        tf1.enable_eager_execution()
    except (Exception, SystemExit):
        module = None  # The comparison of both sides has said why.
    by_name = {}
    for model in job["models"]:
        built = _build(getattr(module, model["name"], None), model)
        if built is not None:
            by_name[model["name"]] = built
    return {
        model["name"]: _report(job, model["rllib"], by_name[model["name"]], by_name.values())
        for model in job["models"]
        if model["name"] in by_name
    }


def _build(model_class: Any, model: Dict[str, Any]) -> Optional[BuiltModel]:
    if not policies.is_model_class(model_class):
        return None
    for rows in (ROWS, *OTHER_ROWS):
        setup, found = SetupSearch(model_class, model, _attempter(model_class, rows)).run()
        if not found.error:
            return BuiltModel(model_class, setup, rows)
        if found.progress < BUILT or "shape" not in found.error["message"].lower():
            break
    return None


def _attempter(model_class: Any, rows: int) -> Callable[[Setup], Attempt]:
    def attempt(setup: Setup) -> Attempt:
        progress = 0
        try:
            model = policies.from_catalog(model_class, setup)
            progress = BUILT
            inputs = policies.model_inputs(model, setup, 0, rows)
            logits = policies.run_model(model, inputs)["logits"]
            if logits.shape[0] != rows:
                raise ValueError("the outputs have shape {}".format(logits.shape))
            return Attempt(None, progress, int(logits.shape[-1]))
        except Exception as failure:
            error = describe_error(failure)
            reached = int(error["lines"][0].rpartition(":")[2]) if error["lines"] else 0
            return Attempt(error, progress + reached)

    return attempt


def _report(job: Dict[str, Any], hints: Any, built: BuiltModel, every: Iterable[BuiltModel]) -> Any:
    others = [other for other in every if other is not built]
    found: List[Fault] = []

    def check(faults: Iterable[Fault]) -> None:
        try:
            found.extend(faults)
        except Exception as error:
            message = "a check of what RLlib needs could not be finished: "
            found.append(checks.fault("note", message, error=describe_error(error)))

    check(checks.keras_3_layers(built))
    check(checks.output_width(built))
    check(checks.value_function(built, hints["needs_critic"]))
    check(checks.gradients(built))
    check(checks.keyed_by_name(built))
    check(checks.frozen_layers(built))
    check(copies.in_workers(built, job["path"], others))
    if job["is_script"]:
        check(copies.in_pickles(built, others))
    if _can_train(built) and STOP_A_POLICY.isdisjoint(each["kind"] for each in found):
        check(copies.in_policy(built, hints["graph_policy"]))
    sample = _sample(built)
    # Last, since a traced pass leaves symbolic tensors in the model's attributes.
    check(checks.batch_size(built))
    return {"faults": found, "sample": sample}


def _can_train(built: BuiltModel) -> bool:
    setup = built.setup
    fits = built.width == policies.model_arguments(setup)[2] and built.rows == ROWS
    is_wrapped = setup["model_config"].get("use_lstm")
    return bool(fits and not is_wrapped and (setup["dqn"] or "value" in built.outputs))


def _sample(built: BuiltModel) -> Dict[str, Any]:
    """What a fix must keep: outputs from weights that depend only on their shape, and the lists."""
    model = built.model
    kept = [variable.numpy() for variable in built.used]
    floats = [variable for variable in built.used if variable.dtype.is_floating]
    for variable in floats:
        generator = np.random.RandomState(sum(variable.shape))
        variable.assign(generator.uniform(-0.5, 0.5, variable.shape).astype(variable.dtype.name))
    tf.random.set_seed(0)
    np.random.seed(0)
    random.seed(0)
    outputs = policies.run_model(model, built.inputs)
    for variable, value in zip(built.used, kept):
        variable.assign(value)
    trained = {id(variable) for variable in listed(model.trainable_variables())}
    return {
        "logits": np.asarray(outputs["logits"]).reshape(built.rows, -1).tolist(),
        "value": np.ravel(outputs["value"]).tolist() if "value" in outputs else None,
        "variables": [[v.shape.as_list(), id(v) in trained] for v in listed(model.variables())],
    }
