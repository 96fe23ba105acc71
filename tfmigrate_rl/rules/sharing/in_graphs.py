"""Sharing in a program that keeps its session. It gets the table, which works in a graph too."""

from collections.abc import Collection
from pathlib import Path

from tfmigrate_rl.analysis.tf_api.forms import Style
from tfmigrate_rl.editing.support_placement import NAME as SUPPORT
from tfmigrate_rl.rules.sharing import refusals
from tfmigrate_rl.rules.sharing.averages import is_batch_norm
from tfmigrate_rl.rules.sharing.families import Family
from tfmigrate_rl.rules.sharing.sites import Kind, Site
from tfmigrate_rl.rules.sharing.survey import Survey

_BY_NAME = (Kind.SCOPE, Kind.SCOPE_OBJECT, Kind.TEMPLATE, Kind.VARIABLE, Kind.READER)
# The table drops these, and a graph may count on them.
_GRAPH_OPTIONS = (
    *("use_resource", "auxiliary_name_scope", "caching_device", "validate_shape"),
    *("synchronization", "aggregation"),
)


def fit_to_graphs(survey: Survey, families: list[Family], paths: Collection[Path]) -> list[Family]:
    """The families of these files, set to keep their meaning in a graph and out of one."""
    for graph in survey.graphs.values():
        graph.stays = True
    ours = [f for f in families if any(s.is_tf1 and s.module.path in paths for s in f.sites)]
    # Layers that nothing scopes or lists can wait: once the session goes, they get plainer owners.
    chosen = [family for family in ours if any(site.kind in _BY_NAME for site in family.sites)]
    recurrent = {family for family in ours if any(site.is_recurrent for site in family.sites)}
    if not recurrent.isdisjoint(chosen):  # cells, their wrappers and loops only fit their own kind
        chosen = [family for family in ours if family in chosen or family in recurrent]
    for family in chosen:
        _fit(survey, family, paths)
    return chosen


def _fit(survey: Survey, family: Family, paths: Collection[Path]) -> None:
    family.sites = [
        site
        for site in family.sites
        if site.kind is not Kind.STATELESS or (family.has_defaults and site.style is Style.SLIM)
    ]
    family.needs_table, family.standalone = True, set()
    if any(site.blocker for site in family.sites):
        return
    for site in family.sites:
        if site.module.path not in paths and site.kind is not Kind.LISTING:
            site.block(
                refusals.NEEDS_GRAPH, "a graph program shares with this, but does not use it"
            )
        elif reason := _needs_graph(survey, site):
            site.block(refusals.NEEDS_GRAPH, reason)


def _needs_graph(survey: Survey, site: Site) -> str | None:
    if site.style is Style.KERAS:
        return "a Keras layer in a graph needs Keras 2, and is left to it"
    if is_batch_norm(site) and site.is_object:
        return "a batch norm object lists its own variables and updates"
    if is_batch_norm(site) and site.style is Style.SLIM and _chooses_updates(survey, site):
        return "`updates_collections` decides when a graph moves these averages"
    given = filter(site.given, _GRAPH_OPTIONS)
    return next((f"`{name}` decides how a graph holds these variables" for name in given), None)


def _chooses_updates(survey: Survey, site: Site) -> bool:
    """The option may come from an `arg_scope` or a dict, in any file."""
    files = filter(survey.programs.meeting(site.module), survey.project)
    return any("updates_collections" in m.text and m.path.stem != SUPPORT for m in files)
