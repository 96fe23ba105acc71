"""A logger that writes numbers from Python to TensorBoard, in a program that has no graph."""

import ast

from tfmigrate_rl.analysis.programs import Programs
from tfmigrate_rl.analysis.session_needs import mentions_role, opens_session
from tfmigrate_rl.analysis.tf_api import Role
from tfmigrate_rl.analysis.tf_api.tables import words
from tfmigrate_rl.analysis.tf_api.topics.training import LOGGED_VALUES
from tfmigrate_rl.editing.syntax import is_alias
from tfmigrate_rl.rules.name_uses import Site
from tfmigrate_rl.rules.respelling import Respelling
from tfmigrate_rl.rules.spellings.carrying import carried_over
from tfmigrate_rl.rules.spellings.refusals import NO_EQUIVALENT

_OF_GRAPHS = (Role.SESSION, Role.PLACEHOLDER, Role.SUMMARY, Role.ALL_SUMMARIES)
# The last is a method of Keras 2's TensorBoard callback, which wrote to its subclass's writer.
_MISSING_METHODS = words(
    "add_graph add_meta_graph add_run_metadata add_session_log add_event reopen _write_logs"
)


def logger_spelling(site: Site) -> Respelling | None:
    """Where there is a graph, the logger changes along with the session."""
    is_writer = site.entry.role is Role.SUMMARY_WRITER
    if not (is_writer or site.name in LOGGED_VALUES) or is_alias(site.file.module, site.node):
        return None
    project = site.file.project
    near = list(filter(Programs(project).meeting(site.file.module), project))
    if any(opens_session(project, x) or mentions_role(project, x, *_OF_GRAPHS) for x in near):
        return None
    if not is_writer:
        return Respelling(site.entry.target)
    used = {node.attr for module in near for node in module.nodes(ast.Attribute)}
    if missing := sorted(used.intersection(_MISSING_METHODS)):
        message = f"the project uses `{missing[0]}`, which the added `SummaryWriter` lacks"
        raise site.declined(NO_EQUIVALENT, message)
    if site.call and site.arguments().keys() & {"graph", "graph_def"}:
        message = "The log no longer holds a picture of the graph."
        site.file.step.note(site.file.module, site.node, message)
    return carried_over(site, site.entry.target, drops=("graph", "graph_def"))
