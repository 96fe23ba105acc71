"""Work out from the source alone the path that TF1 gave each creator of a family."""

import ast
from collections import defaultdict
from dataclasses import dataclass, replace

from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.editing.syntax import end_position
from tfmigrate_rl.rules.sharing.expressions import in_loop, is_conditional
from tfmigrate_rl.rules.sharing.graphs import Graph
from tfmigrate_rl.rules.sharing.path_patterns import ANY, pattern_of
from tfmigrate_rl.rules.sharing.reuse import Reuse, reuse_of
from tfmigrate_rl.rules.sharing.sites import Kind, Site
from tfmigrate_rl.rules.sharing.survey import Survey


class NeedsTable(Exception):
    """Which variables are one is known only at run time."""


@dataclass(frozen=True)
class Place:
    path: str = ""
    store: Graph | None = None
    policy: Definition | None = None
    fresh: Site | None = None
    """The unnamed scope or layer at the top level, which had a new path each time that it ran."""

    def below(self, name: str) -> "Place":
        return replace(self, path=f"{self.path}/{name}" if self.path else name)


def places(survey: Survey, sites: list[Site], creators: list[Site]) -> dict[Site, Place]:
    """Raises NeedsTable if the source does not tell."""
    by_function = defaultdict(list)
    for site in creators:
        by_function[site.function].append(site)
    found: dict[Site, Place] = {}
    for function, members in by_function.items():
        scopes = [s for s in sites if s.kind in (Kind.SCOPE, Kind.GRAPH) and s.function is function]
        found |= _Replay(survey, scopes, members).places
    return found


class _Replay:
    """One function's scopes, entered in order under TF1's rules for numbering."""

    def __init__(self, survey: Survey, scopes: list[Site], creators: list[Site]) -> None:
        self._survey, self._module = survey, creators[0].module
        self.places: dict[Site, Place] = {}
        self._scopes: dict[Site, Place] = {}
        self._entered: dict[str, bool] = {}
        """The paths that count as taken, and whether they surely are."""
        self._children: dict[Site | None, list[tuple[ast.expr, Site]]] = defaultdict(list)
        self._needed = {scope for site in creators for scope in survey.around(site)}
        self._needed |= {survey.uses.reenters[s] for s in self._needed if s in survey.uses.reenters}
        for site in (*scopes, *creators):
            point = self._point(site)
            self._children[self._parent(point)].append((point, site))
        self._walk(None, self._start(creators[0]))

    def _start(self, site: Site) -> Place:
        survey, function = self._survey, site.function
        callers = survey.scopes.from_callers(function)
        graphs = {survey.graphs[each] for each in callers if each.kind is Kind.GRAPH}
        inherits = len(graphs) > 1 or any(each.kind is not Kind.GRAPH for each in callers)
        if inherits and not survey.inside_keras_class(site):
            raise NeedsTable
        policy = survey.scopes.policy_of(self._module, function)
        if policy is None and survey.may_be_in_policy(site):
            raise NeedsTable
        return Place("", next(iter(graphs), None), policy)

    def _point(self, site: Site) -> ast.expr:
        points = self._survey.points(site)
        module = self._module
        if not points or any(module.function(p) is not module.function(site.node) for p in points):
            raise NeedsTable
        parents = [self._parent(point) for point in points]
        if len(set(parents)) > 1 and is_conditional(module, points[0], self._with(parents[0])):
            raise NeedsTable
        return points[0]

    def _parent(self, node: ast.expr) -> Site | None:
        opened = self._survey.scopes.lexical(self._module, node)
        return next((site for site in reversed(opened) if site.kind is not Kind.DEFAULTS), None)

    def _with(self, scope: Site | None) -> ast.With | None:
        return scope.with_statement if scope else None

    def _walk(self, parent: Site | None, here: Place) -> None:
        for point, site in sorted(self._children[parent], key=lambda pair: end_position(pair[0])):
            if site.kind is Kind.GRAPH:
                graph, outside = self._survey.graphs.get(site), self._entered
                self._entered = {}
                self._walk(site, Place(store=graph))
                self._entered = outside
            elif site.kind is Kind.SCOPE:
                self._scope(parent, here, site)
            else:
                self.places[site] = self._creator(parent, here, site, point)

    def _scope(self, parent: Site | None, here: Place, site: Site) -> None:
        name = site.given("name_or_scope")
        inner = self._survey.at.get(name) if name else None
        first = self._survey.uses.reenters.get(site)
        if first or inner:
            if first and first not in self._scopes:
                raise NeedsTable
            place = self._scopes[first] if first else here
            if inner and inner.api == "VariableScope":
                place = Place(self._text(inner.given("name"), ""), here.store)
            before = self._entered | {place.path: True}
            self._scopes[site] = place
            self._walk(site, place)
            self._entered = before
            return
        if site not in self._needed and self._is_computed(name or site.given("default_name")):
            return
        if name is None:
            default = self._text(site.given("default_name"), "")
            place = self._numbered(parent, here, default, site, site.node)
        else:
            place = self._named(parent, here, self._text(name, ""), site.node)
        self._scopes[site] = place
        self._walk(site, place)
        self._leave(place)

    def _creator(self, parent: Site | None, here: Place, site: Site, point: ast.expr) -> Place:
        if "**" in site.args:
            raise NeedsTable
        if site.layer is None:
            return here.below(self._text(site.name, ""))
        name = self._text(site.name, site.layer.default_name)
        reuse = reuse_of(self._survey.project, site) if site.is_tf1 else Reuse.NEVER
        if site.is_numbered and reuse is Reuse.SOMETIMES:
            raise NeedsTable
        if point is not site.node and (loop := self._survey.at.get(point)):
            return self._named(parent, here, self._text(loop.given("scope"), "rnn"), point).below(
                name
            )
        if not site.is_numbered or reuse is Reuse.ALWAYS:
            return self._named(parent, here, name, point)
        # An object takes its number once, however often it is called.
        return self._numbered(parent, here, name, site, point if site.is_applied else site.node)

    def _named(self, parent: Site | None, here: Place, name: str, node: ast.expr) -> Place:
        place = here.below(name)
        sure = not is_conditional(self._module, node, self._with(parent))
        self._entered[place.path] = sure or self._entered.get(place.path, False)
        return place

    def _numbered(
        self, parent: Site | None, here: Place, base: str, site: Site, node: ast.expr
    ) -> Place:
        if not here.path:
            restores_numbers = parent is not None and parent.kind is Kind.SCOPE
            if restores_numbers:
                raise NeedsTable
            return replace(here, path=base, fresh=site)
        if parent is not None and parent.with_statement not in self._module.ancestors(node):
            node = self._survey.points(site)[0]
        if in_loop(self._module, node, self._with(parent)):
            raise NeedsTable
        name, number = base, 0
        while (taken := self._entered.get(here.below(name).path)) is not None:
            if not taken:
                raise NeedsTable
            number += 1
            name = f"{base}_{number}"
        return self._named(parent, here, name, node)

    def _leave(self, place: Place) -> None:
        inside = f"{place.path}/"
        self._entered = {p: sure for p, sure in self._entered.items() if not p.startswith(inside)}

    def _is_computed(self, node: ast.expr | None) -> bool:
        return node is not None and ANY in pattern_of(self._survey.project, self._module, node)

    def _text(self, node: ast.expr | None, default: str) -> str:
        if self._is_computed(node):
            raise NeedsTable
        return pattern_of(self._survey.project, self._module, node) if node else default
