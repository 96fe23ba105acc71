"""Remove the scopes, graphs and `reuse` switches that no longer decide anything."""

import ast
from collections import defaultdict
from collections.abc import Iterable

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sharing.expressions import has_effects
from tfmigrate_rl.rules.sharing.reuse import Switch
from tfmigrate_rl.rules.sharing.sites import Kind, Site
from tfmigrate_rl.rules.sharing.survey import Survey


def remove_scopes(step: Step, survey: Survey, sites: Iterable[Site]) -> None:
    items: dict[tuple[Module, ast.With], list[ast.withitem]] = defaultdict(list)
    for site in sites:
        graph = survey.graphs.get(site)
        if site in survey.tagging and (name := plain_scope_name(site)):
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


def plain_scope_name(scope: Site) -> ast.expr | None:
    """Its name, if a `tf.name_scope` can take its place."""
    name = scope.given("name_or_scope")
    is_alone = scope.with_item and len(scope.with_statement.items) == 1
    return name if is_alone and isinstance(name, ast.Constant) else None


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
        emptied = editor.is_emptied(branch)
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
        elif api == "GraphKeys.UPDATE_OPS" and _is_a_setting(module, node):
            editor.replace(node, editor.string("update_ops"))


def _is_a_setting(module: Module, node: ast.expr) -> bool:
    """A batch norm's `updates_collections`, in a dict that is unpacked later."""
    match module.parent(node):
        case ast.Dict(keys, values) if node in values:
            return is_constant(keys[values.index(node)], "updates_collections")
        case ast.keyword("updates_collections") as keyword:
            return ast.unparse(getattr(module.parent(keyword), "func", node)) == "dict"
    return False
