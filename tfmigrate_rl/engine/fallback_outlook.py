"""Mark the declined findings whose code `--compat-fallback` would make run."""

import dataclasses

from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.model.findings import Finding
from tfmigrate_rl.rules import for_engine, leftovers

_TIDIED = {rule.code for rule in for_engine.WRITING_TF1}
_MENDED = (
    _TIDIED
    | for_engine.PLAIN_CODES
    | {rule.code for rule in (*for_engine.RESPELLING, leftovers.RULE)}
)
_NEVER = (leftovers.TOOL_FAULT, leftovers.UNPARSED_PROGRAM)


def with_outlook(project: Project, findings: list[Finding]) -> list[Finding]:
    """A gap anywhere in a file counts against all its findings, since it may have none itself."""
    declined = {each.path for each in findings if each.refusal}
    if not declined or any(map(for_engine.fell_back, project)):
        return findings
    waiting = (each for each in findings if each.refusal in (None, *leftovers.RULE.refusals))
    tidied = {(each.path, each.line) for each in waiting if each.code in _TIDIED}
    hopeless = {
        module.path
        for module in map(project.modules.__getitem__, declined)
        for node in for_engine.fallback_gaps(project, module)
        if (module.path, module.line_on_disk(node)) not in tidied
    }

    def marked(finding: Finding) -> Finding:
        is_mended = finding.code in _MENDED and finding.refusal not in (None, *_NEVER)
        if not is_mended or finding.path in hopeless:
            return finding
        return dataclasses.replace(finding, runs_in_fallback=True)

    return [*map(marked, findings)]
