"""The job that runs one side of a comparison, a script or a list of steps, and traces it."""

from typing import Any, Dict, List

from ..context import Stop, describe_error
from ..driving import script
from ..driving.arguments import Incomparable
from ..driving.steps import Driver
from ..observers.watch import Watch
from ..planning.rehearsal import step_result
from ..rllib import model_steps


def run(job: Dict[str, Any], out_dir: str) -> None:
    watch = Watch(job, out_dir)
    watch.install()
    if "steps" in job:
        watch.write(_run_steps(watch, job["steps"]))
    else:
        watch.write(script.run(watch, job["script"], job["argv"]))


def _run_steps(watch: Watch, steps: List[Dict[str, Any]]) -> Dict[str, Any]:
    driver = Driver(watch)
    seen: List[Dict[str, Any]] = []
    driver.load([(step["model"], step["on"]["path"]) for step in steps if "path" in step["on"]])
    for step in steps:
        watch.announce(step["model"])
        try:
            seen.append(_run_step(driver, step))
        except Stop:
            break
    trace = dict(watch.finish(), steps=seen, error=None)
    if not watch.is_original:
        for step, result in zip(steps, seen):
            if step.get("train") and "outputs" in result:
                watch.announce(step["model"])
                result["training"] = model_steps.train_in_policy(driver.target(step), step["rllib"])
    return trace


def _run_step(driver: Driver, step: Dict[str, Any]) -> Dict[str, Any]:
    with step_result(driver.watch, step) as result:
        try:
            result.update(driver.run(step).describe(driver.watch.arrays))
        except Incomparable as reason:
            result["skipped"] = str(reason)
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            result["error"] = describe_error(error)
    return result
