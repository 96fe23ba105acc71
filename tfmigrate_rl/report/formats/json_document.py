"""The tool's own JSON. Keys may be added; any other change raises `VERSION`."""

import dataclasses
import json
from typing import Any

from tfmigrate_rl import __version__
from tfmigrate_rl.engine.command_result import CommandResult
from tfmigrate_rl.model.changes import Change
from tfmigrate_rl.model.findings import Finding, Place
from tfmigrate_rl.model.verdicts import ModelResult
from tfmigrate_rl.report.patch import relative
from tfmigrate_rl.report.summary import Summary, summarise

VERSION = 1


def render(run: CommandResult) -> str:
    document = {
        "version": VERSION,
        "tool_version": __version__,
        "exit_code": run.exit_code,
        "findings": [_finding(finding) for finding in run.findings],
        "errors": [
            {"path": relative(error.path), "line": error.line, "message": error.cause}
            for error in run.plan.errors
        ],
        "changes": [_change(run, change) for change in run.plan.changes],
        "summary": _summary(run, summarise(run)),
    }
    return json.dumps(document, indent=2) + "\n"


def _place(place: Place) -> dict[str, Any]:
    return {"path": relative(place[0]), "line": place[1]}


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        **_place((finding.path, finding.line)),
        "code": finding.code,
        "message": finding.message,
        "fixable": finding.refusal is None,
        "refusal": finding.refusal and dataclasses.asdict(finding.refusal),
        "held_by": finding.held_by and _place(finding.held_by),
    }


def _change(run: CommandResult, change: Change) -> dict[str, Any]:
    outcome = run.outcomes.get(change)
    note = run.obstacle(change)
    return {
        "files": [relative(path) for path in change.contents],
        "form": change.form.value,
        "obstacle": note
        and {"path": relative(note.path), "line": note.line or None, "message": note.message},
        "verdict": outcome and outcome.verdict.value,
        **({"accepted": outcome.accepted, "reason": outcome.reason} if outcome else {}),
        "models": [_model(model) for model in outcome.models] if outcome else [],
    }


def _model(model: ModelResult) -> dict[str, Any]:
    return {
        "name": model.name,
        "verdict": model.verdict.value,
        "reason": model.reason,
        "accepted": model.accepted,
        "stand_ins": list(model.stand_ins),
    }


def _summary(run: CommandResult, summary: Summary) -> dict[str, Any]:
    figures = dataclasses.replace(summary, reasons={}, blockers=(), verdicts={}, forms={})
    return {
        "files": run.plan.files_named,
        **dataclasses.asdict(figures),
        "reasons": {each.name: dataclasses.asdict(n) for each, n in summary.reasons.items()},
        "blockers": [
            {**dataclasses.asdict(blocker), "path": relative(blocker.path)}
            for blocker in summary.blockers
        ],
        "verdicts": {verdict.value: number for verdict, number in summary.verdicts.items()},
        "forms": {form.value: number for form, number in summary.forms.items()},
    }
