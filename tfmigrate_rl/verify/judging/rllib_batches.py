"""Turns what happened when a migrated script's configs trained a batch into faults and notes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from tfmigrate_rl.model.contract_faults import NOTE
from tfmigrate_rl.verify.judging import causes

_KINDS = {
    "making its environment": "failing-environment",
    "stepping its environment": "failing-environment",
    "building its policies": "failing-policy",
    "training on that batch": "failing-policy",
}
# These tell of what the machine lacks, and not of the code.
_ABSENCES = ("FileNotFoundError", "DependencyNotInstalled", "EOFError", "RaySystemError")


def faults(found: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    for report in found["reports"]:
        stage, error, call = report["stage"], report.get("error"), [None, *report["stack"]][-1]
        if error is None:
            yield {"kind": NOTE, "message": _success(report, found), "line": call}
            continue
        message, line = f"{stage} stops with {causes.summary(error)}", causes.line_of(error) or call
        # A module that is missing from a package which is there is no matter of installing.
        is_absent = error["type"] in _ABSENCES or "." not in (error["missing"] or ".")
        is_absent |= "Please install" in error["message"]
        may_be_ours = causes.is_refusal(error) or (found["stand_ins"] and stage in _KINDS)
        if is_absent or may_be_ours or not report["is_rays"]:
            yield {"kind": NOTE, "message": f"no batch was trained: {message}", "line": line}
        else:
            yield {"kind": _KINDS.get(stage, "rejected-by-ray"), "message": message, "line": line}


def _success(report: Mapping[str, Any], run: Mapping[str, Any]) -> str:
    start = f"its {report['algorithm']} config is valid"
    if (trained := report.get("trained")) is None:
        return f"{start}, and has no TensorFlow policy with an environment for RLlib to step"
    moved = f"{trained['moved']} of {trained['variables']} variables"
    given = [*run["given"], *(f"a stand-in for {each}" for each in run["stand_ins"])]
    end = f", with {', '.join(given)}" if given else ""
    return f"{start}, and {trained['steps']} steps of its environment trained {moved}{end}"
