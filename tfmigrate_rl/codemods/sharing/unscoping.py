"""Remove the scopes, graphs and `reuse` switches that no longer decide anything."""

import ast
from collections import defaultdict
from collections.abc import Iterable

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.codemods.rule import Step
from tfmigrate_rl.codemods.sessions.catalogue import SUMMARIES
from tfmigrate_rl.codemods.sharing.expressions import has_effects
from tfmigrate_rl.codemods.sharing.reuse import Switch
from tfmigrate_rl.codemods.sharing.sites import Kind, Site
from tfmigrate_rl.codemods.sharing.survey import Survey


def remove_scopes(step: Step, survey: Survey, sites: Iterable[Site]) -> None:
    items: dict[tuple[Module, ast.With], list[ast.withitem]] = defaultdict(list)
    tagging = _around_summaries(survey)
    for site in sites:
        graph = survey.graphs.get(site)
        if site in tagging and isinstance(name := site.given("name_or_scope"), ast.Constant):
            _keep_as_name_scope(step, site, name)
        elif site.kind in (Kind.SCOPE, Kind.DEFAULTS) or (graph and not graph.stays):
            assert site.with_item is not None
            items[site.module, site.with_statement].append(site.with_item)
        if graph and not graph.stays and site is graph.entries[0]:
            creation = graph.module.statement(graph.creation)
            if isinstance(creation, ast.Assign):
                step.editor(graph.module).remove(creation)
    for (module, statement), dropped in items.items():
        step.editor(module).remove_with_items(statement, dropped)


def _around_summaries(survey: Survey) -> set[Site]:
    """The scopes that are a part of some summary's tag."""
    return {
        scope
        for module in survey.project
        for node, api in survey.project.tf_references(module)
        if api in SUMMARIES
        for scope in survey.scopes.around(module, node)
        if scope.kind is Kind.SCOPE and not scope.given("auxiliary_name_scope")
        if scope.with_item and len(scope.with_statement.items) == 1
    }


def _keep_as_name_scope(step: Step, site: Site, name: ast.expr) -> None:
    assert site.with_item is not None
    editor = step.editor(site.module)
    end = editor.span(site.with_item.optional_vars or site.node)[1]
    call = f"{step.tf(site.module)}.name_scope({editor.original(name)})"
    editor.replace_span((editor.span(site.node)[0], end), call)


def remove_switches(step: Step, switches: Iterable[Switch]) -> None:
    branches: dict[ast.If, Module] = {}
    for switch in dict.fromkeys(switches):
        step.editor(switch.module).remove(switch.statement)
        if isinstance(parent := switch.module.parent(switch.statement), ast.If):
            branches[parent] = switch.module
    for branch, module in branches.items():
        editor = step.editor(module)
        emptied = all(map(editor.is_removed, (*branch.body, *branch.orelse)))
        is_elif = editor.original(branch).startswith("elif")
        if emptied and not is_elif and not has_effects(step.project, module, branch.test):
            editor.remove(branch)


def respell_constants(step: Step, module: Module, *, collections: bool) -> None:
    """What is still passed around as `reuse`, or as a collection's name, needs no TF1."""
    editor = step.editor(module)
    for node, api in step.project.tf_references(module):
        if api == "AUTO_REUSE":
            editor.replace(node, "True")
        elif collections and api.startswith("GraphKeys.") and api.endswith("VARIABLES"):
            name = api.removeprefix("GraphKeys.").removeprefix("GLOBAL_").lower()
            editor.replace(node, editor.string(name))
