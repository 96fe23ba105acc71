"""SARIF 2.1.0, for code scanning."""

import json
import os
from pathlib import Path
from textwrap import shorten
from typing import Any
from urllib.parse import quote

from tfmigrate_rl import __version__
from tfmigrate_rl.engine.command_result import CommandResult
from tfmigrate_rl.model.findings import Finding
from tfmigrate_rl.report import rule_pages
from tfmigrate_rl.report.patch import relative
from tfmigrate_rl.report.wording import in_full, printable_lines, tag
from tfmigrate_rl.rules.rule import Rule
from tfmigrate_rl.settings.codes import ALL_RULES

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LONGEST_DESCRIPTION = 1024  # GitHub's limit


def render(run: CommandResult) -> str:
    driver = {"name": "tfmigrate-rl", "version": __version__, "rules": list(map(_rule, ALL_RULES))}
    errors = [
        {"level": "error", "message": _message(e.cause), "locations": [_location(e.path, e.line)]}
        for e in run.plan.errors
    ]
    only = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": not errors, "toolExecutionNotifications": errors}],
        "results": [_result(finding) for finding in run.findings],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [only]}, indent=2) + "\n"


def _rule(rule: Rule) -> dict[str, Any]:
    page = _without_placeholders(rule_pages.section(rule))
    prose = _without_placeholders(rule_pages.prose(rule))
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": _without_placeholders(rule_pages.headline(rule))},
        "fullDescription": {"text": shorten(prose, _LONGEST_DESCRIPTION)},
        "help": {"text": page, "markdown": page},
    }


def _result(finding: Finding) -> dict[str, Any]:
    result = {
        "ruleId": finding.code,
        "level": "error",
        "message": _message(in_full(finding)),
        "locations": [_location(finding.path, finding.line)],
        "properties": {"tags": [tag(finding)]},
    }
    if finding.held_by:
        cause = {**_location(*finding.held_by), "message": {"text": "It waits for this line."}}
        result["relatedLocations"] = [cause]
    return result


def _location(path: Path, line: int | None) -> dict[str, Any]:
    artifact = {"uri": quote(os.fsencode(relative(path)))}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": line or 1}}}


def _message(text: str) -> dict[str, str]:
    text = _without_placeholders(printable_lines(text))
    if "](" in text:  # a viewer would make a link of `[a](b)`
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": text}


def _without_placeholders(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
