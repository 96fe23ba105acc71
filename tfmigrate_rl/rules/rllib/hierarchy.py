"""Gathers RLlib models into hierarchies, and works out what each needs."""

import ast
from dataclasses import dataclass, field

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.model.disjoint_sets import DisjointSets
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rllib import catalogue, collected, refusals, tracing, tracking
from tfmigrate_rl.rules.rllib.building import Build, plan_builds
from tfmigrate_rl.rules.rllib.catalogue import REGISTER, Catalogue, nodes_of
from tfmigrate_rl.rules.rllib.execution import TooManyWays
from tfmigrate_rl.rules.rllib.tidying import is_pure
from tfmigrate_rl.rules.rllib.values import Kind, Registration, Trace

FINDS_VARIABLES = (1, 2)


@dataclass(eq=False)
class Hierarchy:
    """Classes that share a base in the project, and so change together or not at all."""

    classes: list[Definition]
    traces: dict[Definition, list[Trace]] = field(default_factory=dict)
    failure: Declined | None = None

    @property
    def all_traces(self) -> list[Trace]:
        return [trace for own in self.traces.values() for trace in own]

    @property
    def calls(self) -> dict[Definition, Registration]:
        """The calls of `register_variables` that its models make."""
        every = (each for trace in self.all_traces for each in trace.registrations)
        return {each.call: each for each in every if each.call}

    def mentions(self) -> list[Definition]:
        """Where its code names the model's `register_variables`, whether seen to run or not."""
        found = [
            Definition(x.module, x.node.func) for x in self.calls if isinstance(x.node, ast.Call)
        ]
        for module, node in nodes_of(self.classes):
            if isinstance(node, ast.Attribute) and node.attr == REGISTER:
                receiver = ast.unparse(node.value)
                if receiver == "self" or receiver.startswith("super("):
                    found.append(Definition(module, node))
        return list(dict.fromkeys(found))


@dataclass(frozen=True)
class Repair:
    builds: list[Build]
    tracking: tracking.Tracking
    keeps_list: bool = False


def hierarchies(project: Project, original: Project) -> list[Hierarchy]:
    groups: DisjointSets[Definition] = DisjointSets()
    for cls in filter(project.is_rllib_model, project.classes()):
        groups.join(*reversed(catalogue.own_classes(project, cls)))
    found = [Hierarchy(group) for group in groups.groups()]
    known = Catalogue(project)
    for hierarchy in found:
        for cls in hierarchy.classes:
            if not project.is_rllib_model(cls) or _is_abstract(project, cls):
                continue
            try:
                left_out = collected.uncollected(original, cls)
                hierarchy.traces[cls] = tracing.traces(known, cls, left_out)
            except Declined as failure:
                hierarchy.failure = failure
            except (TooManyWays, RecursionError):
                cause = f"{cls.name} cannot be followed"
                hierarchy.failure = Declined(cls.module, cls.node, refusals.TOO_MANY_WAYS, cause)
    return found


def foreign_calls(project: Project, seen: set[Definition]) -> list[Definition]:
    """Registrations on an RLlib model by code outside it, as in a policy's `make_model`."""
    known = Catalogue(project)
    found = []
    for module in project:
        for node in module.nodes(ast.Attribute) if module.mentions(REGISTER) else ():
            if node.attr != REGISTER or Definition(module, node) in seen:
                continue
            made = [
                known.made_by(project.resolve(module, value.func))
                or _is_class(project, module, value)
                for value in _values_of(module, node.value)
                if isinstance(value, ast.Call)
            ]
            is_library = project.qualified(module, node.value) is not None
            # Where its origin is not in sight, go by what the receiver is called.
            by_name = "model" in ast.unparse(node.value).rpartition(".")[2].lower()
            if Kind.NESTED in made or (by_name and not any(made) and not is_library):
                found.append(Definition(module, node))
    return found


def plan_repair(project: Project, hierarchy: Hierarchy, ray: tuple[int, ...] | None) -> Repair:
    """Raises `Declined` unless the whole hierarchy can be put right."""
    mentions, calls = hierarchy.mentions(), hierarchy.calls
    if mentions and ray is not None and ray < FINDS_VARIABLES:
        cause = f"the target has Ray {'.'.join(map(str, ray))}"
        raise Declined(mentions[0].module, mentions[0].node, refusals.OLD_RAY, cause)
    if hierarchy.failure:
        raise hierarchy.failure
    if not mentions:
        return Repair(plan_builds(project, hierarchy.traces), tracking.Tracking())
    _check_registrations(hierarchy)
    builds = plan_builds(project, hierarchy.traces)
    plan = tracking.by_attributes(hierarchy.traces, ray)
    if plan is not None and _can_delete_calls(project, hierarchy, plan):
        repair = Repair(builds, plan)
    else:
        _check_list(hierarchy, next(iter(calls)))
        repair = Repair(builds, tracking.by_list(hierarchy.traces), keeps_list=True)
    _check_skips(project, hierarchy, repair.tracking)
    return repair


def _is_abstract(project: Project, cls: Definition) -> bool:
    """A base that cannot run by itself may rely on what its subclasses set."""
    bases = {name.rpartition(".")[2] for name in project.base_names(cls)}
    runs = any(project.method(cls, name) for name in ("forward", "forward_rnn"))
    runs = runs or bool(bases & catalogue.BUILT_IN_ATTRIBUTES.keys())
    return not runs and bool(project.subclasses(cls))


def _values_of(module: Module, receiver: ast.expr) -> list[ast.expr | None]:
    text = ast.unparse(receiver)
    if isinstance(receiver, ast.Name):
        return [module.assigned(binding) for binding in module.bindings(receiver)]
    stores = (node for node in module.nodes(ast.Attribute) if isinstance(node.ctx, ast.Store))
    return [receiver, *(module.assigned(node) for node in stores if ast.unparse(node) == text)]


def _is_class(project: Project, module: Module, call: ast.Call) -> bool:
    return (project.qualified(module, call.func) or "").rpartition(".")[2][:1].isupper()


def _check_registrations(hierarchy: Hierarchy) -> None:
    for module, node in nodes_of(hierarchy.classes):
        if isinstance(node, ast.Attribute) and ast.unparse(node) == "self.var_list":
            raise Declined(module, node, refusals.OWN_TRACKING, "the class uses `self.var_list`")
        if isinstance(node, ast.FunctionDef) and node.name == REGISTER:
            raise Declined(module, node, refusals.OWN_TRACKING, f"it overrides `{REGISTER}`")
    calls = {call.node for call in hierarchy.calls}
    for mention in hierarchy.mentions():
        if mention.module.parent(mention.node) not in calls:
            where = mention.module.function_name(mention.node) or "a lambda"
            cause = f"the registration in `{where}` is not seen to run"
            raise Declined(mention.module, mention.node, refusals.UNSEEN_REGISTRATION, cause)
    for trace in hierarchy.all_traces:
        for each in trace.registrations:
            if each.unbuilt and each.call:
                cause = "what it registers has not been called or built yet"
                raise Declined(each.call.module, each.call.node, refusals.REGISTERED_UNBUILT, cause)


def _can_delete_calls(project: Project, hierarchy: Hierarchy, plan: tracking.Tracking) -> bool:
    added = frozenset(expression for _, expression in plan.additions)
    for call in hierarchy.calls:
        assert isinstance(call.node, ast.Call)
        arguments = (*call.node.args, *call.node.keywords)
        if not isinstance(call.module.parent(call.node), ast.Expr):
            return False
        if not all(is_pure(project, call.module, argument, added) for argument in arguments):
            return False
    nodes = [node for _, node in nodes_of(hierarchy.classes)]
    # An attribute that is declared early would pass a `hasattr`, or hide the class's own.
    texts = {node.value for node in nodes if isinstance(node, ast.Constant)}
    for name in plan.declared:
        asked = name in texts and any(getattr(n, "id", "") in ("hasattr", "getattr") for n in nodes)
        if asked or any(catalogue.member(cls, name) for cls in hierarchy.classes):
            return False
    freezes = any(
        "trainable" in (getattr(node, "arg", None), getattr(node, "attr", None)) for node in nodes
    )
    return not (freezes and any(each.trainable_only for each in hierarchy.calls.values()))


def _check_list(hierarchy: Hierarchy, call: Definition) -> None:
    for trace in hierarchy.all_traces:
        if any(each.from_collection for each in trace.registrations):
            cause = "the layers in the collection are not all kept in attributes"
            raise Declined(call.module, call.node, refusals.UNKNOWN_COLLECTION, cause)
        if trace.registers_in_every_pass:
            cause = "every forward pass registers variables that have no attribute"
            raise Declined(call.module, call.node, refusals.UNLISTABLE, cause)
        if not trace.base_calls and any(each.call for each in trace.registrations):
            cause = "the call of the base class's constructor was not found"
            raise Declined(call.module, call.node, refusals.UNLISTABLE, cause)
        for each in trace.registrations:
            if each.call is None and each.entries[0] not in trace.attributes.values():
                cause = f"it replaces `{each.entries[0].label}`, which RLlib's class registered"
                raise Declined(call.module, call.node, refusals.UNLISTABLE, cause)


def _check_skips(project: Project, hierarchy: Hierarchy, plan: tracking.Tracking) -> None:
    if not any(plan.skipped.values()):
        return
    for cls, names in plan.skipped.items():
        if not all(map(str.isidentifier, names)) or any(
            trace.computed_names.intersection(names) for trace in hierarchy.traces[cls]
        ):
            cause = "attributes with computed names would be listed wrongly"
            raise Declined(cls.module, cls.node, refusals.UNLISTABLE, cause)
        if own := project.method(cls, "variables"):
            raise Declined(own.module, own.node, refusals.OWN_TRACKING, "it overrides `variables`")
