"""Which classes keep a table for each instance, instead of using the one of the process."""

import ast
from functools import cached_property

from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.tf_api import Role
from tfmigrate_rl.analysis.transitive import reachable
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sharing import refusals
from tfmigrate_rl.rules.sharing.expressions import instance_name
from tfmigrate_rl.rules.sharing.families import Family
from tfmigrate_rl.rules.sharing.graphs import Graph
from tfmigrate_rl.rules.sharing.lifetimes import Lifetimes
from tfmigrate_rl.rules.sharing.sites import Kind, Site
from tfmigrate_rl.rules.sharing.survey import Survey
from tfmigrate_rl.rules.sharing.table_users import BY_NAME, table_users
from tfmigrate_rl.rules.sharing.variable_paths import VariablePaths


def refuse_busy_graphs(survey: Survey, family: Family) -> None:
    """A Graph that stays needs a table beside it, wherever it is entered."""
    for site in family.sites:
        if (graph := survey.graphs.get(site)) and graph.stays:
            if graph.owner:
                fits = site.module.method_class(site.function) is graph.owner
            else:
                made_beside = graph.module.function(graph.creation) is site.module.function(
                    site.node
                )
                fits = (len(graph.entries) == 1 and made_beside) or _is_in_its_own_scope(graph)
            if not fits:
                site.block(refusals.GRAPH_IN_USE, "this Graph is entered away from its owner")
        if graph and survey.scopes.left_behind(site) and survey.scopes.carried_in(site):
            site.block(refusals.GRAPH_IN_USE, "it is entered under its own scopes and another's")


def _is_in_its_own_scope(graph: Graph) -> bool:
    """Whether a variable that is set beside the graph's is seen wherever that one is."""
    if graph.name is None:
        return False
    space = graph.module.namespace(graph.name)
    is_in_class = isinstance(graph.module.parent(graph.module.statement(graph.name)), ast.ClassDef)
    return space.owner_of(graph.name.id) is space and not is_in_class


class OwnTables:
    def __init__(self, survey: Survey, paths: VariablePaths, lifetimes: Lifetimes) -> None:
        self._survey, self._paths, self._lifetimes = survey, paths, lifetimes
        self._project = survey.project

    def give_tables(self, step: Step, families: list[Family]) -> None:
        chosen: dict[Definition, set[ast.AST]] = {}
        vetoed: set[Definition] = set()
        for family in families:
            sites = [s for s in family.sites if s.kind not in (Kind.STATELESS, Kind.CELL_HELPER)]
            reached = self._survey.calls.leading_to([site.function for site in sites])
            classes = [c for c in self._project.classes() if _methods(c) & reached]
            certain = [cls for cls in classes if self._must_own(cls, sites)]
            likely = [cls for cls in classes if cls in certain or self._may_own(cls, sites)]
            if not self._is_closed(sites, likely) or self._has_outside_users(likely):
                likely = certain
            if family.creators:
                vetoed.update(set(classes) - set(likely))
            modules = [cls.module for cls in likely] + [site.module for site in sites]
            step.tie(*filter(step.project.editable, modules))
            for cls in likely:
                chosen.setdefault(cls, set()).update(reached, self._leading_to_users)
                if cls in certain:
                    vetoed.discard(cls)
        for cls, reached in chosen.items():
            if cls not in vetoed or self._project.is_rllib_model(cls):
                self._decorate(step, cls, reached)

    def _must_own(self, cls: Definition, sites: list[Site]) -> bool:
        graphs = (self._survey.graphs.get(site) for site in sites)
        if any(graph and graph.stays and graph.owner is cls.node for graph in graphs):
            return True
        return self._project.is_rllib_model(cls)

    def _may_own(self, cls: Definition, sites: list[Site]) -> bool:
        lifetimes = self._lifetimes
        if any(site.kind is Kind.GRAPH for site in sites):
            return False
        if any(map(lifetimes.is_self_contained, lifetimes.line_of(cls))):
            return True
        creators = (site for site in sites if site.is_creator and site.is_tf1)
        named = [site for site in creators if site.name or self._survey.around(site)]
        return any(lifetimes.is_created_by_constructor(site, cls) for site in named) or (
            # Without sessions such layers stay fresh on each call, and nothing looks them up again.
            self._survey.has_sessions(cls.module)
            and all(site.is_creator and not site.name for site in sites if site.is_tf1)
        )

    def _is_closed(self, sites: list[Site], owners: list[Definition]) -> bool:
        """Whether nothing outside one of these classes lists, scopes or reuses what it creates."""
        survey, lifetimes = self._survey, self._lifetimes
        inside = set[ast.AST]().union(*map(_methods, owners))
        outside = {site for site in sites if self._runs_outside(site.function, inside)}
        owned = {site for site in sites if inside & self._survey.calls.leading_to([site.function])}
        for site in outside:
            lists = site.kind in (Kind.READER, Kind.LISTING) or site in survey.uses.listed
            rivals = self._paths.rivals.get(site, set())
            if lists or (site not in owned and not rivals.isdisjoint(owned)):
                return False
        if any(survey.scopes.from_callers(method) - owned for method in inside):
            return False
        lines = {frozenset(lifetimes.line_of(cls)) for cls in owners}
        apart = all(map(lifetimes.is_self_contained, owners)) or not any(
            site.kind in (Kind.READER, Kind.LISTING) or self._paths.rivals.get(site)
            for site in sites
        )
        related = all(first & second for first in lines for second in lines)
        nested = not related and any(
            _methods(outer) & self._survey.calls.leading_to([*_methods(inner)])
            for outer in owners
            for inner in owners
            if inner is not outer and not lifetimes.is_self_contained(inner)
        )
        return (related or apart) and not nested

    @cached_property
    def _users(self) -> dict[Role, set[ast.AST]]:
        return table_users(self._project)

    @cached_property
    def _leading_to_users(self) -> set[ast.AST]:
        return self._survey.calls.leading_to(x for each in self._users.values() for x in each)

    def _has_outside_users(self, owners: list[Definition]) -> bool:
        """Whether other code would look in vain for their step counter, named ops or the like."""
        inside, calls = set[ast.AST]().union(*map(_methods, owners)), self._survey.calls
        return bool(inside) and any(
            self._runs_outside(function, inside)
            for role, functions in self._users.items()
            if role is BY_NAME or inside & calls.leading_to(functions)
            for function in functions
        )

    def _runs_outside(self, function: ast.AST, inside: set[ast.AST]) -> bool:
        calls = self._survey.calls.callers

        def callers(each: ast.AST) -> list[ast.AST]:
            return [] if each in inside else [call.caller for call in calls.get(each, ())]

        return any(x not in inside and not calls.get(x) for x in reachable([function], callers))

    def _decorate(self, step: Step, cls: Definition, reached: set[ast.AST]) -> None:
        module, callers = cls.module, self._survey.calls.callers
        if not self._project.editable(module):
            return
        editor, methods = step.editor(module), _methods(cls)
        for method in _own_methods(cls):
            if method not in reached or instance_name(module, method.body[0]) is None:
                continue
            users = [call.module.function(call.node) for call in callers.get(method, ())]
            private = method.name.startswith("_") and not method.name.endswith("__")
            if not (private and users and set(users) <= methods):
                start = editor.span(method)[0]
                line = f"@{step.support(module, 'with_own_table')}\n{editor.margin(method)}def"
                editor.replace_span((start, start + len("def")), line)


def _methods(cls: Definition) -> set[ast.AST]:
    return set(_own_methods(cls))


def _own_methods(cls: Definition) -> list[ast.FunctionDef]:
    return [x for x in ast.iter_child_nodes(cls.node) if isinstance(x, ast.FunctionDef)]
