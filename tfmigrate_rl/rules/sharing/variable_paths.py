"""The paths that a site's variables may have, and so who may share or list them."""

import ast
import functools
import operator
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tfmigrate_rl.analysis.bitsets import BitSets
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.tf_api.forms import Style
from tfmigrate_rl.rules.sharing.path_patterns import ANY, join, may_equal, pattern_of
from tfmigrate_rl.rules.sharing.reuse import Reuse, reuse_of
from tfmigrate_rl.rules.sharing.scopes import Context
from tfmigrate_rl.rules.sharing.sites import OWN, Kind, Site, collection_of
from tfmigrate_rl.rules.sharing.survey import Survey


@dataclass(frozen=True)
class VariablePath:
    context: Context
    path: str
    reuse: bool


class VariablePaths:
    def __init__(self, survey: Survey) -> None:
        self._survey, self._project = survey, survey.project
        creators = [site for site in survey.sites if site.is_creator]
        self.of = {site: set(self._paths_of(site)) for site in creators}

    def may_reuse(self, site: Site) -> bool:
        return any(variable.reuse for variable in self.of[site])

    @cached_property
    def rivals(self) -> dict[Site, set[Site]]:
        """For each creator, the others that may get or create the same variable."""
        # A site has a path for each context, but few differ in more than their path.
        sites = BitSets[Site]()
        holders: dict[str, dict[Context, int]] = defaultdict(lambda: defaultdict(int))
        reusers: dict[str, dict[Context, int]] = defaultdict(lambda: defaultdict(int))
        for site, paths in self.of.items():
            bit = sites.pack([site])
            for variable in paths if site.kind is not Kind.TF_VARIABLE else ():
                root = Context(variable.context.store, variable.context.policy)
                holders[variable.path][root] |= bit
                if variable.reuse:
                    reusers[variable.path][root] |= bit
        open_ended = [path for path in holders if ANY in path]
        roots = {root for each in holders.values() for root in each}
        meeting = functools.cache(lambda root: list(filter(root.meets, roots)))
        candidates: dict[Site, int] = defaultdict(int)
        for path, reusing in reusers.items():
            same: dict[Context, int] = defaultdict(int)
            for other in holders if ANY in path else [path, *open_ended]:
                for root, bits in holders[other].items() if may_equal(path, other) else ():
                    same[root] |= bits
            for root, bits in reusing.items():
                met = functools.reduce(operator.or_, (same.get(r, 0) for r in meeting(root)), 0)
                for site in sites.unpack(bits):
                    candidates[site] |= met
        found: dict[Site, set[Site]] = defaultdict(set)
        for site, bits in candidates.items():
            for rival in sites.unpack(bits) - found[site] - {site}:
                if self._may_be_one(site, rival):
                    found[site].add(rival)
                    found[rival].add(site)
        return found

    def seen_by(self, reader: Site) -> Iterator[Site]:
        """The creators whose variables, penalties or updates a reader may return."""
        survey = self._survey
        collection = collection_of(self._project, reader) if reader.kind is Kind.READER else None
        given = reader.given("scope") if reader.kind is Kind.READER else None
        prefix = pattern_of(self._project, reader.module, given) if given else ""
        # The scope is a regular expression, so only its plain start says anything.
        prefix = "" if "|" in prefix else re.split(rf".?[?*{{]|[.\\[(^$+{ANY}]", prefix)[0]
        stores = {context.store for _, context in survey.contexts(reader)}
        for site, paths in self.of.items():
            if survey.can_meet(reader, site) and self._is_in(site, collection):
                visible = (k for k in paths if k.context.store in stores or not survey.points(site))
                if any(k.context.policy or may_equal(prefix + ANY, k.path) for k in visible):
                    yield site

    def _may_be_one(self, first: Site, second: Site) -> bool:
        """A Keras layer never got the variables of a TF1 creator, unless it has its name."""
        mixed = (first.style is Style.KERAS) != (second.style is Style.KERAS)
        if mixed and not (first.name and second.name and first.kind is second.kind):
            return False
        return self._survey.can_meet(first, second)

    def _is_in(self, site: Site, collection: str | None) -> bool:
        hidden = "**" in site.args or not site.is_called or site.kind is Kind.OTHER_CREATOR
        if collection == "update_ops":
            norm = site.layer is not None and site.layer.class_name == "BatchNormalization"
            return site.is_tf1 and (norm or site.kind is Kind.OTHER_CREATOR)
        if collection == "regularization_losses":
            holders = [site, *self._survey.around(site)]
            named = any(name.endswith(("regularizer", "**")) for s in holders for name in s.args)
            return site.is_tf1 and (hidden or named)
        return collection != OWN or "collections" in site.args

    def _paths_of(self, site: Site) -> Iterator[VariablePath]:
        survey = self._survey
        own_reuse = site.is_tf1 and (
            reuse_of(self._project, site) is not Reuse.NEVER or "**" in site.args
        )
        for point, context in survey.contexts(site):
            parent, reuse = context.path, context.reuse or own_reuse
            if not survey.points(site):
                parent, reuse = ANY, self._reuses_anywhere(site) or own_reuse
            elif (loop := survey.at.get(point)) and loop.kind is Kind.RNN:
                parent = join(parent, self._pattern(loop, loop.given("scope"), "rnn"))
            elif not site.is_tf1 and self._has_name_scopes(site):
                # These take their names from the name scope. It matters to readers alone.
                yield VariablePath(context, f"{ANY}/:listed", False)
            if site.kind is Kind.TF_VARIABLE:
                yield VariablePath(
                    context, parent.partition("/")[0] + ANY if parent else ANY, False
                )
            for leaf in self._leaves(site):
                yield VariablePath(context, join(parent, leaf), reuse)

    def _leaves(self, site: Site) -> list[str]:
        hidden = "**" in site.args or not site.is_called
        if site.layer is None:
            known = site.kind is Kind.VARIABLE and site.is_called
            return [self._pattern(site, site.name, ANY) if known else ANY]
        name = self._pattern(site, site.name, ANY if hidden else site.layer.default_name)
        names = [name, f"{name}_{ANY}"] if site.is_numbered else [name]
        return [join(each, weight) for each in names for weight in site.layer.weights]

    def _pattern(self, site: Site, node: ast.expr | None, default: str) -> str:
        return pattern_of(self._project, site.module, node) if node else default

    def _reuses_anywhere(self, site: Site) -> bool:
        survey = self._survey
        scopes = survey.meeting(site, Kind.SCOPE, Kind.TEMPLATE)
        return survey.uses.root_reuses or any(
            scope.kind is Kind.TEMPLATE or survey.uses.reuse(scope) is not Reuse.NEVER
            for scope in scopes
        )

    def _has_name_scopes(self, site: Site) -> bool:
        return any(self._survey.programs.can_meet(site.module, m) for m in self._name_scoped)

    @cached_property
    def _name_scoped(self) -> list[Module]:
        return [module for module in self._project if self._survey.mentions(module, "name_scope")]
