"""Choose the plainest owner for each set of weights whose name the source tells."""

import ast
import enum
from dataclasses import dataclass, field

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.tf_api.forms import Style
from tfmigrate_rl.model.disjoint_sets import DisjointSets
from tfmigrate_rl.rules.sharing import refusals
from tfmigrate_rl.rules.sharing.agreement import Agreement
from tfmigrate_rl.rules.sharing.arguments import Arguments, arguments_of
from tfmigrate_rl.rules.sharing.constant_paths import NeedsTable, Place, places
from tfmigrate_rl.rules.sharing.constructor_slots import constructor_slot
from tfmigrate_rl.rules.sharing.expressions import (
    can_precede,
    has_effects,
    in_loop,
    instance_name,
    is_conditional,
)
from tfmigrate_rl.rules.sharing.families import Family
from tfmigrate_rl.rules.sharing.graphs import runs_once
from tfmigrate_rl.rules.sharing.lifetimes import Lifetimes
from tfmigrate_rl.rules.sharing.reuse import always_reuses
from tfmigrate_rl.rules.sharing.sites import Kind, Site
from tfmigrate_rl.rules.sharing.survey import Survey
from tfmigrate_rl.rules.sharing.variable_paths import VariablePaths


class Home(enum.Enum):
    INLINE = "built where it stands"
    LOCAL = "a variable, set just before its first use"
    ATTRIBUTE = "an attribute, set just before its first use"
    CONSTRUCTOR = "an attribute, set in the constructor"
    LAZY = "an attribute, set by whichever use comes first"
    GETTER = "a cached function at the top of a module"


@dataclass(eq=False)
class Weights:
    """The sites that got one layer or variable."""

    sites: list[Site]
    place: Place
    arguments: dict[Site, Arguments]
    home: Home = Home.INLINE
    parameters: list[str] = field(default_factory=list)
    """The arguments that each site passes to the getter."""
    host: Site | None = None
    """The site in whose module the getter goes."""
    slot: tuple[ast.stmt, bool] | None = None
    """A statement of the constructor, and whether to build before it rather than after."""
    renewals: dict[Site, list[ast.expr]] = field(default_factory=dict)
    """Constructors that start a new layer unless one of these is true."""
    fresh_each_call: bool = False


class Homes:
    def __init__(
        self, survey: Survey, paths: VariablePaths, lifetimes: Lifetimes, resets: list[Site]
    ):
        self._survey, self._paths, self._lifetimes, self._resets = survey, paths, lifetimes, resets
        self._project = survey.project

    def of(self, family: Family) -> list[Weights]:
        """Raises NeedsTable unless every one of them has a plain home."""
        survey = self._survey
        creators = [site for site in family.creators if site not in family.standalone]
        self._check(family, creators)
        found = places(survey, family.sites, creators)
        layers = {place for site, place in found.items() if site.layer}
        same: DisjointSets[Site] = DisjointSets()
        for site, place in found.items():
            rivals = self._paths.rivals.get(site, set())
            same.join(site, *(rival for rival in rivals if found.get(rival) == place))
            inside_layer = any(place.path.startswith(f"{each.path}/") for each in layers)
            rivals_elsewhere = [rival for rival in rivals if found.get(rival) != place]
            if rivals_elsewhere and (inside_layer or place.fresh):
                raise NeedsTable
        order = creators.index
        groups = sorted((sorted(g, key=order) for g in same.groups()), key=lambda g: order(g[0]))
        return [self._weights(group, found[group[0]]) for group in groups]

    def _check(self, family: Family, creators: list[Site]) -> None:
        survey = self._survey
        for site in family.sites:
            if site.kind in (Kind.SCOPE, Kind.DEFAULTS):
                bound = site.with_item and site.with_item.optional_vars
                effects = (has_effects(self._project, site.module, v) for v in site.args.values())
                if not site.with_item or any(effects) or (bound and site.kind is Kind.DEFAULTS):
                    raise NeedsTable
                listed = getattr(site.args.get("first"), "elts", ())
                if site.kind is Kind.DEFAULTS and not all(each in survey.at for each in listed):
                    raise NeedsTable  # the project's own functions get their defaults at run time
            elif site.kind is Kind.STATELESS and site.is_called:
                arguments_of(survey, site)
        # These layers took their dtype from their inputs, where Keras's would cast them.
        typed = (site.module for site in creators if site.layer and site.is_tf1)
        if any(survey.mentions(module, "float64", "float16", "double") for module in set(typed)):
            raise NeedsTable

    def _weights(self, sites: list[Site], place: Place) -> Weights:
        arguments = {site: arguments_of(self._survey, site) for site in sites}
        weights = Weights(sites, place, arguments)
        agreement = Agreement(self._survey, arguments)
        agreement.refuse_conflicts()
        if place.fresh:
            self._fresh(weights, agreement, place.fresh)
        elif cls := self._owning_class(weights):
            self._per_instance(weights, agreement, cls)
        elif place.policy:
            raise NeedsTable
        elif (graph := place.store) and not self._lifetimes.once(graph.module, graph.creation):
            entry = graph.entries[0]
            made_here = len(graph.entries) == 1 and graph.creation in ast.walk(entry.node)
            if not (made_here and self._in_place(weights, agreement, entry.with_statement)):
                raise NeedsTable
        else:
            once = all(self._lifetimes.once(site.module, site.node) for site in sites)
            if not (once and self._in_place(weights, agreement, None)):
                self._getter(weights, agreement)
        self._check_order(weights, agreement)
        return weights

    def _fresh(self, weights: Weights, agreement: Agreement, top: Site) -> None:
        survey, module = self._survey, top.module
        weights.fresh_each_call = not self._lifetimes.is_single(module, top.node)
        if weights.fresh_each_call and weights.place.policy:
            top.block(refusals.POLICY_VARIABLES, "this unnamed layer is new on each call")
        elif weights.fresh_each_call and survey.has_sessions(module):
            # The session's runs become calls, which must all find the same layer.
            if not runs_once(survey.calls, module, top.node):
                raise NeedsTable
            weights.fresh_each_call = False
            self._getter(weights, agreement)
        elif top.kind is not Kind.SCOPE and not survey.has_sessions(module):
            if weights.fresh_each_call or not self._in_place(weights, agreement, None):
                weights.home = Home.INLINE
        elif not self._in_place(weights, agreement, top.with_statement if top.with_item else None):
            raise NeedsTable

    def _owning_class(self, weights: Weights) -> Definition | None:
        """The class whose instances never shared these weights with one another."""
        lifetimes, sites, place = self._lifetimes, weights.sites, weights.place
        if not all(instance_name(site.module, site.node) for site in sites):
            return None
        classes = [
            Definition(s.module, node) for s in sites if (node := s.module.method_class(s.function))
        ]
        cls = classes[0]
        line = lifetimes.line_of(place.policy or cls)
        if not set(classes) <= set(line):
            return None
        if place.store:
            return cls if any(each.node is place.store.owner for each in line) else None
        if place.policy or lifetimes.is_self_contained(cls):
            return cls
        if self._project.is_rllib_model(cls):
            return None  # an absolute scope is meant to cross policies
        private = not any(map(self._paths.may_reuse, sites)) or any(
            lifetimes.is_created_by_constructor(site, cls) for site in sites
        )
        return cls if private else None

    def _per_instance(self, weights: Weights, agreement: Agreement, cls: Definition) -> None:
        sites = weights.sites
        once = all(self._lifetimes.once_per_instance(site.module, site.node) for site in sites)
        # Without reuse, TF1 refused a second call, so that nobody makes one.
        if once and any(map(self._paths.may_reuse, sites)):
            once = not any(self._lifetimes.has_unseen_callers(s.module, s.node) for s in sites)
        if once and self._in_place(weights, agreement, None):
            return
        varying = agreement.varying(within=cls)
        agreement.require_first_wins(varying)
        if not varying and (slot := constructor_slot(self._survey, agreement)):
            weights.home, weights.slot = Home.CONSTRUCTOR, slot
        elif all(can_precede(s.module, s.node) and not agreement.has_effects(s) for s in sites):
            weights.home = Home.LAZY
        else:
            raise NeedsTable

    def _in_place(self, weights: Weights, agreement: Agreement, within: ast.AST | None) -> bool:
        first, *others = sites = weights.sites
        module = first.module
        if any(s.function is not first.function or in_loop(module, s.node, within) for s in sites):
            return False
        if others and (
            is_conditional(module, first.node, within) or any(map(agreement.has_effects, others))
        ):
            return False
        in_graph = self._survey.has_sessions(module)
        in_method = instance_name(module, first.node) is not None and not weights.fresh_each_call
        in_model = weights.place.policy or first.style is Style.KERAS
        as_attribute = in_method and (in_graph or not in_model)
        is_value = first.kind is Kind.VARIABLE or (first.is_object and not first.is_applied)
        if not others and (is_value or not (in_graph or as_attribute)):
            return True
        if not can_precede(module, first.node):
            return not others and not in_graph
        agreement.require_first_wins(agreement.differing())
        weights.home = Home.ATTRIBUTE if as_attribute else Home.LOCAL
        return True

    def _getter(self, weights: Weights, agreement: Agreement) -> None:
        weights.parameters = agreement.varying(within=None)
        agreement.require_first_wins(weights.parameters)
        weights.home, weights.host = Home.GETTER, self._host(weights.sites)
        if not agreement.has_global_class(weights.host):
            raise NeedsTable
        imported = self._survey.programs.imported
        for reset in self._resets:
            reachable = weights.host.module in (reset.module, *imported(reset.module))
            if self._survey.can_meet(reset, weights.host) and not reachable:
                raise NeedsTable
        if all(getattr(site.function, "name", "") == "__init__" for site in weights.sites):
            for site in weights.sites:
                self._renew(weights, site)

    def _host(self, sites: list[Site]) -> Site:
        """A site whose module the others can import without a cycle."""
        programs = self._survey.programs
        modules: set[Module] = {site.module for site in sites}
        for site in sites:
            others = modules - {site.module}
            importable = site.module not in programs.scripts and all(
                part.isidentifier() for part in self._project.module_name(site.module).split(".")
            )
            if not others or (importable and others.isdisjoint(programs.imported(site.module))):
                return site
        raise NeedsTable

    def _renew(self, weights: Weights, site: Site) -> None:
        """An object that is constructed without reuse gets weights of its own."""
        holders = [site, *self._survey.scopes.lexical(site.module, site.node)]
        conditions = [c for each in holders for c in self._lifetimes.reuse_conditions(each, site)]
        if self._survey.uses.root_reuses or any(
            always_reuses(self._project, site.module, each) for each in conditions
        ):
            return
        reads_scope = any(
            node in self._survey.at or ast.unparse(node).endswith("scope.reuse")
            for condition in conditions
            for node in ast.walk(condition)
        )
        if reads_scope or not can_precede(site.module, site.node):
            raise NeedsTable
        weights.renewals[site] = conditions

    def _check_order(self, weights: Weights, agreement: Agreement) -> None:
        """The constructor's arguments now come first, which two draws from one RNG would feel."""
        for site in weights.sites:
            module = site.module
            if not agreement.has_effects(site):
                continue
            if weights.home in (Home.LOCAL, Home.ATTRIBUTE):
                earlier = agreement.effects_before(site, module.statement(site.node))
            else:
                inputs = site.args.get("inputs")
                earlier = inputs is not None and has_effects(self._project, module, inputs)
            if earlier:
                raise NeedsTable
