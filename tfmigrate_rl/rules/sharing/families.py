"""Gather the sites that must be migrated in one way, or left alone together."""

import ast
import builtins
import re
import sys
from dataclasses import dataclass, field
from functools import cached_property

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import External
from tfmigrate_rl.analysis.project import tf_name
from tfmigrate_rl.analysis.tf_api.forms import Style
from tfmigrate_rl.editing.support_placement import NAME as SUPPORT
from tfmigrate_rl.model.disjoint_sets import DisjointSets
from tfmigrate_rl.rules.rule import OUTSIDE_PATHS
from tfmigrate_rl.rules.sharing import refusals
from tfmigrate_rl.rules.sharing.lifetimes import Lifetimes
from tfmigrate_rl.rules.sharing.reuse import Reuse
from tfmigrate_rl.rules.sharing.sites import Kind, Site, collection_of
from tfmigrate_rl.rules.sharing.survey import Survey
from tfmigrate_rl.rules.sharing.unscoping import plain_scope_name
from tfmigrate_rl.rules.sharing.variable_paths import VariablePaths

_OPENERS = (Kind.SCOPE, Kind.DEFAULTS, Kind.GRAPH, Kind.TEMPLATE)
_NO_VARIABLES = (
    *sys.stdlib_module_names,
    *("numpy", "scipy", "gym", "gymnasium", "mpi4py", "matplotlib", "PIL", "cv2", "pandas", "six"),
    *("absl", "tqdm", "joblib", "cloudpickle", "sklearn", "skimage", "tree"),
    *("torch", "jax", "pytest", "MPI", "yaml", "seaborn", "imageio", "psutil", "zmq", "h5py"),
    *("requests", "gtimer", "dateutil", "click", "pygame", "networkx", "nltk", "termcolor"),
    *("progressbar", "tabulate", "tensorboardX", "mujoco_py", "pybullet", "moviepy", "numba"),
    *dir(builtins),
)
_ON_TENSORFLOW = re.compile(
    r"tf.*|tensor.*|sonnet|(stable_)?baselines|spinup|dopamine|garage|rllab|ray|trfl|edward"
)
_MAKE_SLOTS = ("minimize", "apply_gradients", "apply", "create_global_step")
_RLLIB_HELPERS = (".normc_initializer", ".get_activation_fn", ".add_time_dimension", ".flatten")


@dataclass(eq=False)
class Family:
    sites: list[Site]
    needs_table: bool = False
    shared: set[Site] = field(default_factory=set)
    """The Keras layers that a scope says are shared. Any others are here only to be listed."""
    standalone: set[Site] = field(default_factory=set)
    """Layer objects that nothing shares or lists, so that their path does not matter."""
    cause: Site | None = None
    """The site that keeps the whole family from being migrated."""

    @property
    def has_tf1(self) -> bool:
        return bool(self.shared) or any(s.is_tf1 or s.kind is Kind.LISTING for s in self.sites)

    @property
    def has_defaults(self) -> bool:
        return any(site.kind in (Kind.DEFAULTS, Kind.REPEAT) for site in self.sites)

    @property
    def creators(self) -> list[Site]:
        return [site for site in self.sites if site.is_creator]


def find_families(
    survey: Survey, paths: VariablePaths, lifetimes: Lifetimes, *, may_assume: bool
) -> list[Family]:
    return _Gathering(survey, paths, lifetimes, may_assume).families()


def spread_refusals(survey: Survey, families: list[Family]) -> None:
    """TF1 code that stays needs graph mode, and so the rest of its function stays too."""
    linked: DisjointSets[object] = DisjointSets()
    for family in families:
        for site in family.sites:
            if site.is_tf1:
                linked.join(family, site.function)
            if site.kind is Kind.SCOPE_OBJECT and survey.uses.switches.get(site):
                linked.join(family, *(f for f in families if survey.can_meet(site, f.sites[0])))
            if site.is_recurrent:
                linked.join(family, ("cells", site.module))
    causes: dict[object, Site] = {}
    for family in families:
        family.cause = next((site for site in family.sites if site.blocker), None)
        if family.cause:
            causes.setdefault(linked.leader(family), family.cause)
    for family in families:
        family.cause = family.cause or causes.get(linked.leader(family))


class _Gathering:
    def __init__(
        self, survey: Survey, paths: VariablePaths, lifetimes: Lifetimes, may_assume: bool
    ) -> None:
        self._survey, self._paths, self._lifetimes = survey, paths, lifetimes
        self._may_assume = may_assume
        self._sets: DisjointSets[Site] = DisjointSets()
        self._tabled: set[Site] = set()
        self._read: set[Site] = set()
        self._added = [module for module in survey.project if module.path.stem == SUPPORT]
        self._standalone = set(filter(self._stands_alone, survey.of_kind(Kind.LAYER)))
        self._shared = {
            site
            for site in survey.sites
            if site.style is Style.KERAS and (paths.may_reuse(site) or paths.rivals.get(site))
        }

    def families(self) -> list[Family]:
        survey = self._survey
        for site in survey.sites:
            if (site.is_tf1 and site.kind is not Kind.RESET) or site in self._shared:
                self._add(site)
        for site in survey.of_kind(Kind.READER, Kind.LISTING):
            self._add_reader(site)
        for scope in survey.uses.listed:
            self._add_seen(scope, [s for s in self._paths.of if scope in survey.around(s)])
            if scope in survey.uses.fully_listed:
                self._add_slots(scope)
        for inner, first in survey.uses.reenters.items():
            self._sets.join(inner, first)
        self._join_held_scopes()
        gathered = {site for group in self._sets.groups() for site in group}
        for entry in gathered & survey.graphs.keys():
            self._sets.join(entry, *survey.graphs[entry].entries)
        self._inspect_calls()
        order = {site: index for index, site in enumerate(survey.sites)}
        groups = [sorted(group, key=order.__getitem__) for group in self._sets.groups()]
        return [self._family(group) for group in sorted(groups, key=lambda g: order[g[0]])]

    def _family(self, sites: list[Site]) -> Family:
        project, uses = self._survey.project, self._survey.uses
        for site in sites:
            changes = site.kind is not Kind.LISTING
            if changes and not project.editable(site.module):
                site.block(OUTSIDE_PATHS, "it was not among the paths given")
        tabled = self._tabled | uses.held | {*self._survey.scopes.floating}
        needs_table = any(
            site in tabled
            or site.given("custom_getter")
            or (site in self._survey.tagging and not plain_scope_name(site))
            or site.kind in (Kind.TEMPLATE, Kind.REPEAT)
            or (site.is_creator and self._project_has_table(site))
            for site in sites
        )
        standalone = self._standalone.intersection(sites)
        return Family(sites, needs_table, self._shared.intersection(sites), standalone)

    def _add(self, site: Site) -> None:
        survey = self._survey
        around = survey.around(site)
        if site.kind in (Kind.STATELESS, Kind.CELL_HELPER):
            around = {s for s in around if s.kind is Kind.DEFAULTS and site.style is Style.SLIM}
        self._sets.join(site, *around, *self._paths.rivals.get(site, ()))
        # Such as `normalizer_fn=slim.batch_norm`, or the list of an `arg_scope`.
        for name, value in site.args.items() if site.is_tf1 else ():
            if name not in ("inputs", "**"):
                inner = (survey.at.get(node) for node in ast.walk(value))
                self._sets.join(site, *(each for each in inner if each and each.is_tf1))
        if site.is_creator and not survey.points(site):
            self._add_roaming(site)

    def _add_roaming(self, site: Site) -> None:
        """A layer, or a layer function, that may be called under any scope."""
        if site not in self._standalone:
            self._tabled.add(site)
            self._sets.join(site, *self._survey.meeting(site, *_OPENERS))
        if site.style is Style.CELL or site.kind is Kind.OTHER_CREATOR:
            self._sets.join(site, *self._survey.meeting(site, Kind.RNN, Kind.CELL_HELPER))

    def _stands_alone(self, site: Site) -> bool:
        if not (site.is_tf1 and site.is_object and site.is_called) or site.is_applied:
            return False
        survey = self._survey
        scopes = survey.around(site) if survey.points(site) else survey.meeting(site, Kind.SCOPE)
        return (
            self._lifetimes.is_single(site.module, site.node)
            and not (
                self._paths.may_reuse(site) or self._paths.rivals.get(site) or survey.uses.listed
            )
            and not survey.meeting(site, Kind.READER, Kind.LISTING)
            and not any(scope.given("initializer", "regularizer") for scope in scopes)
            and not any(node.attr == "apply" for node in site.module.nodes(ast.Attribute))
        )

    def _add_reader(self, reader: Site) -> None:
        survey, project = self._survey, self._survey.project
        seen = list(self._paths.seen_by(reader))
        sees_slots = reader.api == "train.Saver"
        if reader.kind is Kind.READER:
            collection = collection_of(project, reader)
            sees_slots = collection == "variables"
            lists_variables = collection in ("variables", "trainable_variables")
            if lists_variables and not any(survey.can_meet(reader, s) for s in self._paths.of):
                reader.block(refusals.NOTHING_TO_READ, "nothing in these files creates a variable")
            elif lists_variables and self._lists_a_policy(reader, seen):
                reader.block(refusals.POLICY_VARIABLES, "it lists the variables of an RLlib policy")
        self._add_seen(reader, seen)
        if sees_slots:
            self._add_slots(reader)

    def _add_slots(self, reader: Site) -> None:
        """A slot's name is its optimizer's scope and then its weight's path, so both must stay."""
        if scopes := [each for each in self._slot_scopes if self._survey.can_meet(reader, each)]:
            weights = [site for site in self._paths.of if self._survey.can_meet(reader, site)]
            self._add_seen(reader, weights)
            self._sets.join(reader, *scopes)

    @cached_property
    def _slot_scopes(self) -> list[Site]:
        """The scopes in which an optimizer or a moving average may be applied."""
        survey = self._survey
        return [
            scope
            for module in survey.project
            for call in module.nodes(ast.Call)
            if getattr(call.func, "attr", "").endswith(_MAKE_SLOTS)
            for scope in survey.scopes.around(module, call)
            if scope.kind is Kind.SCOPE
        ]

    def _add_seen(self, reader: Site, seen: list[Site]) -> None:
        self._tabled.add(reader)
        self._sets.join(reader, *(s for s in self._survey.around(reader) if s.kind is Kind.GRAPH))
        for site in seen:
            self._read |= (around := self._survey.around(site))
            self._sets.join(reader, site, *around)

    def _lists_a_policy(self, reader: Site, seen: list[Site]) -> bool:
        paths = (path for site in seen for path in self._paths.of[site])
        return self._survey.may_be_in_policy(reader) or any(path.context.policy for path in paths)

    def _join_held_scopes(self) -> None:
        """A scope object that is passed around may be entered by any scope with an unknown name."""
        survey = self._survey
        for held in survey.uses.held if survey.uses.objects_travel else ():
            for scope in self._survey.meeting(held, Kind.SCOPE):
                name = scope.given("name_or_scope")
                if isinstance(name, ast.Name | ast.Attribute | ast.Subscript):
                    self._sets.join(held, scope)

    def _inspect_calls(self) -> None:
        """Find scopes that are open while code that we cannot see runs."""
        survey, project = self._survey, self._survey.project
        for module in project:
            for call in module.nodes(ast.Call):
                scopes = [s for s in survey.scopes.around(module, call) if s.kind is Kind.SCOPE]
                if not scopes:
                    continue
                if call in survey.calls.callbacks:
                    self._tabled.update(scopes)
                    self._sets.join(*scopes)
                target = project.resolve(module, call.func)
                name = target.dotted if isinstance(target, External) else ""
                if _may_create(name) and self._may_build(module, call):
                    for scope in scopes:
                        if scope in self._read or survey.uses.reuse(scope) is not Reuse.NEVER:
                            self._doubt(scope, name)

    def _doubt(self, scope: Site, function: str) -> None:
        """Of a library that is not known, only a run can tell whether it creates variables."""
        library = function.partition(".")[0]
        if _ON_TENSORFLOW.fullmatch(library):
            scope.block(refusals.FOREIGN_CODE, f"{function} runs under it")
        elif not self._may_assume:
            scope.block(refusals.UNTESTED_ASSUMPTION, f"{function} runs under it")
        scope.assumed_harmless.add(library)

    def _may_build(self, module: Module, call: ast.Call) -> bool:
        """Code that never names TensorFlow counts only if it is surely called."""
        callers = self._survey.calls.callers.get(module.function(call) or module.tree, ())
        return bool(self._survey.project.tf_references(module)) or any(
            each.certain and self._survey.project.tf_references(each.module) for each in callers
        )

    def _project_has_table(self, site: Site) -> bool:
        """Code that was migrated before may open a scope around this, or list its variables."""
        return site.is_tf1 and any("LayerTable" in each.globals.bindings for each in self._added)


def _may_create(dotted: str) -> bool:
    library, dot, _ = dotted.partition(".")
    harmless = library in _NO_VARIABLES or dotted.endswith(_RLLIB_HELPERS) or SUPPORT in dotted
    return (
        bool(dot) and not harmless and tf_name(dotted) is None and ".distributions." not in dotted
    )
