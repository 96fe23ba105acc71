"""Plans the steps for an RLlib model class."""

from typing import Any, Dict, Tuple

import numpy as np

from ..driving.callables import Step
from ..planning.search import Trial
from ..planning.trials import Bench
from . import policies
from .policies import ROWS, Setup
from .setups import Attempt, SetupSearch


def plan(bench: Bench, base: Step, model_class: Any, job: Dict[str, Any]) -> Tuple[Trial, Setup]:
    """Two instances, the first called again as for training. Gives a trial and the set-up."""
    last: Dict[str, Any] = {}

    def attempt(setup: Setup) -> Attempt:
        bench.abandon_model()
        trial = _instance(bench, base, setup, "")
        last.update(setup=setup, trial=trial)
        return Attempt(trial.error, trial.progress, None if trial.error else _width(bench))

    setup, found = SetupSearch(model_class, job, attempt).run()
    if found.error:
        return Trial(found.error, found.progress), setup
    if setup != last["setup"]:
        attempt(setup)
    if last["trial"].error:
        return last["trial"], setup
    build, first_forward = bench.steps[-2:]
    fits = _width(bench) == policies.model_arguments(setup)[2]
    build["train"] = fits and (setup["dqn"] or np.shape(_output(bench, "value")) == (ROWS,))
    _instance(bench, base, setup, ", second instance")
    label = first_forward["label"]
    if bench.attempt(dict(first_forward, label=label + " for training", training=True)).error:
        bench.attempt(dict(first_forward, label=label + " again"))
    return last["trial"], setup


def _output(bench: Bench, name: str) -> Any:
    return dict(bench.last.outputs if bench.last else ()).get("[{!r}]".format(name))


def _width(bench: Bench) -> int:
    return int((np.shape(_output(bench, "logits")) or (0,))[-1])


def _instance(bench: Bench, base: Step, setup: Setup, suffix: str) -> Trial:
    common: Step = dict(base, rllib=setup, arguments=[])
    label = base["label"].rstrip("()")
    built = bench.attempt(dict(common, kind="rllib_build", label=label + "()" + suffix))
    if built.error:
        return built
    on = {"step": bench.steps[-1]["id"], "leaf": None}
    forward = dict(common, kind="rllib_forward", on=on, gradients=True)
    trial = bench.attempt(dict(forward, label=label + ".forward()" + suffix))
    trial.progress += built.progress
    return trial
