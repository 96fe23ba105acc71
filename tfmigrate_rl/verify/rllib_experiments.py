"""Judges a migrated YAML file by whether the target's Ray accepts each of its configs."""

import json
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tfmigrate_rl.model.verdicts import Candidate, ModelResult, Outcome, Verdict, worst
from tfmigrate_rl.verify.judging import causes
from tfmigrate_rl.verify.running.sides import Machines
from tfmigrate_rl.verify.running.staging import StagedTree

_KIND = "RLlib config"


def validate(machines: Machines, candidate: Candidate) -> Outcome:
    ((path, content),) = candidate.files.items()
    if not machines.target.version("ray"):
        return Outcome(Verdict.UNVERIFIED, reason="the target has no Ray to validate it with")
    job = {"rllib": True, "text": content.decode("utf-8-sig")}
    with tempfile.TemporaryDirectory() as empty, StagedTree(Path(empty)) as tree:
        done = machines.run(False, tree, "rllib_experiments", job)
    if done.fault is not None:
        return Outcome(Verdict.UNVERIFIED, reason=done.fault.message)
    found = json.loads((done.out_dir / "experiments.json").read_bytes())
    shutil.rmtree(done.out_dir.parent, ignore_errors=True)
    models = tuple(_result(f"{path.name}:{name}", each) for name, each in found.items())
    if not models:
        return Outcome(Verdict.UNVERIFIED, reason="no config was found in it")
    return Outcome(worst([each.verdict for each in models]), models)


def _result(name: str, found: Mapping[str, Any]) -> ModelResult:
    if "error" in found:
        reason = f"Ray rejects it with {causes.summary(found['error'])}"
        remedy = "Mend the file's findings, and run again."
        return ModelResult(name, _KIND, Verdict.UNVERIFIED, reason, remedy)
    note = f"Ray validates it ({found['valid']} of its grid tried); nothing was trained"
    return ModelResult(name, _KIND, Verdict.EQUIVALENT, notes=(note,))
