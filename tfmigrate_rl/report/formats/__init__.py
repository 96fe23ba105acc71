"""A run as one document, for another program to read."""

import importlib

from tfmigrate_rl.engine.command_result import CommandResult

_MODULES = {
    "json": "formats.json_document",
    "github": "formats.github",
    "sarif": "formats.sarif",
    "junit": "formats.junit",
    "html": "html.page",
}


def render(name: str, run: CommandResult) -> str:
    if name not in _MODULES:
        raise ValueError(f"unknown format {name} (known: {', '.join(_MODULES)})")
    text: str = importlib.import_module(f"tfmigrate_rl.report.{_MODULES[name]}").render(run)
    return text
