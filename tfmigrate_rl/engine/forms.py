"""Tell which form a change has, and what kept it from the plain one."""

from collections.abc import Set
from pathlib import Path

from tfmigrate_rl.analysis.session_needs import uses_ray
from tfmigrate_rl.engine.working_copy import WorkingCopy
from tfmigrate_rl.model.changes import Form
from tfmigrate_rl.model.findings import Finding, Note
from tfmigrate_rl.rules.for_engine import FALLBACK, LIFTING, SHARING, needs_table_or_tracing

_ASKED = "the faithful form was asked for"
_SCOPES = "its scopes need the layer table, and the plain form takes only programs with a session"
_RLLIB = "the plain form does not take the sessions of a project that uses Ray"
_GRAPH = "it is part of a program that stays in a graph"


def form_of(
    working: WorkingCopy, paths: Set[Path], findings: list[Finding], support_names: Set[str]
) -> tuple[Form, Note | None]:
    """`findings` are those in these files."""
    first = min(paths)
    skipped = working.target.faithful
    given = {} if isinstance(skipped, bool) else skipped
    known = (given.get(path) or working.obstacles.get(path) for path in sorted(paths))
    obstacle = next(filter(None, known), None)
    if any(f.code == FALLBACK.code for f in findings) or paths & working.beside_table:
        causes = (f for f in findings if f.refusal and not f.held_by)
        declined = (Note(f.path, f.line, f.message) for f in causes)
        return Form.FALLBACK, obstacle or next(declined, Note(first, 0, _GRAPH))
    if not needs_table_or_tracing(support_names):
        return Form.PLAIN, None
    if obstacle or skipped is True:
        return Form.FAITHFUL, obstacle or Note(first, 0, _ASKED)
    if any(f.code == LIFTING.code for f in findings) and any(map(uses_ray, working.original)):
        return Form.FAITHFUL, Note(first, 0, _RLLIB)
    scopes = (Note(f.path, f.line, _SCOPES) for f in findings if f.code == SHARING.code)
    return Form.FAITHFUL, next(scopes, Note(first, 0, _SCOPES))
