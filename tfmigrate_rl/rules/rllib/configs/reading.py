"""Find a project's configs among its dicts, and read each as settings."""

import ast
import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tfmigrate_rl.analysis.arguments import method_name
from tfmigrate_rl.analysis.dict_flow import Entry, Kind, Thing, Things, entries, parts
from tfmigrate_rl.analysis.main_guard import is_main_guard
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.trainers import ANY_ALGORITHM, Ray, RayFlow, Trainer, lineage, starts_as
from tfmigrate_rl.editing.syntax import inside, position
from tfmigrate_rl.rules.rllib.configs import ray_table
from tfmigrate_rl.rules.rllib.configs.algorithm import TENSORFLOW, is_rllibs
from tfmigrate_rl.rules.rllib.configs.decisions import Key, Setting, Value
from tfmigrate_rl.rules.rllib.configs.successors import SECTIONS, UNMERGED

_CONFIG_KINDS = (Kind.DICT, Kind.UNKNOWN, Ray.DEFAULTS, Ray.BUILDER)


@dataclass(eq=False)
class Written(Setting):
    """A setting, with where the code makes it."""

    entry: Entry = field(kw_only=True)
    owner: Thing = field(kw_only=True)


@dataclass(eq=False)
class Found:
    thing: Thing
    settings: list[Written]
    algorithms: list[str]
    trainers: list[Trainer] = field(default_factory=list)
    is_whole: bool = True


def read(flow: RayFlow, thing: Thing, sections: Sequence[str], prefix: Key = ()) -> list[Written]:
    """The settings of a dict and of these sections of it, in the order in which they are made."""
    found = []
    for entry, owner, is_certain in _in_order(thing, thing, set()):
        if isinstance(entry.key, str):
            words = tuple(str(node.value) for node in spelled(entry.value))
            value, name = constant(flow, entry.module, entry.value), (*prefix, entry.key)
            found.append(Written(name, value, is_certain, words, entry=entry, owner=owner))
    for section in sections:
        holders = [each for each in found if each.key == (section,)]
        is_certain = not holders or any(each.is_certain for each in holders)
        for inner in flow.held([thing], section):
            for each in read(flow, inner, (), (section,)):
                each.is_certain &= is_certain and _is_made_with(each.entry, thing)
                found.append(each)
    return found


def spelled(value: ast.expr) -> list[ast.Constant]:
    """The strings that an expression chooses among, without those that it only tests."""
    match value:
        case ast.IfExp(_, first, second):
            return spelled(first) + spelled(second)
        case ast.Call(args=[ast.List() as choices]):
            return spelled(choices)
        case ast.Constant() | ast.List() | ast.Dict():
            return [each for each in inside(value, ast.Constant) if isinstance(each.value, str)]
    return []


def constant(flow: RayFlow, module: Module, node: ast.expr) -> object:
    things = flow.things(module, node)
    if len(things) == 1 and isinstance(source := things[0].node, ast.expr):
        with contextlib.suppress(ValueError, TypeError):
            return ast.literal_eval(source)
    return Value.COMPUTED


def _in_order(thing: Thing, whole: Thing, seen: set[Thing]) -> Iterator[tuple[Entry, Thing, bool]]:
    if thing in seen:
        return
    seen.add(thing)
    for base in thing.bases:
        for entry, owner, is_certain in _in_order(base, whole, seen):
            yield entry, owner, is_certain and len(thing.bases) == 1
    steps: list[tuple[Module, ast.AST, Entry | Thing]] = [
        *((each.module, each.value, each) for each in thing.entries.values()),
        *((module, node, other) for other, (module, node) in thing.merged.items()),
    ]
    steps.sort(key=lambda step: (not _is_within(step[0], step[1], thing), position(step[1])))
    for module, node, step in steps:
        is_certain = _conditions(module, node) <= _made_under(thing, whole)
        if isinstance(step, Entry):
            may_yield = _is_default(step) and not all(map(_is_default, entries([whole], step.key)))
            yield step, thing, is_certain and not may_yield
        else:
            for entry, owner, is_sure in _in_order(step, whole, seen):
                yield entry, owner, is_certain and is_sure


def _is_default(entry: Entry) -> bool:
    return method_name(entry.site) == "setdefault"


def _is_within(module: Module, node: ast.AST, thing: Thing) -> bool:
    return thing.node in module.ancestors(node)


def _conditions(module: Module, node: ast.AST) -> set[ast.AST]:
    kinds = ast.If | ast.IfExp | ast.For | ast.While | ast.ExceptHandler
    return {x for x in module.ancestors(node) if isinstance(x, kinds) and not is_main_guard(x)}


def _made_under(*things: Thing) -> set[ast.AST]:
    return {node for each in things for node in _conditions(each.module, each.node)}


def _is_made_with(entry: Entry, thing: Thing) -> bool:
    return _conditions(entry.module, entry.site) <= _made_under(*lineage(thing))


def configs(flow: RayFlow) -> list[Found]:
    """Those that reach a trainer, those that look as if they would, and what overrides either."""
    found: dict[Thing, Found] = {}

    def add(thing: Thing, algorithms: Sequence[str], *, is_whole: bool = True) -> Found:
        if thing not in found:
            settings = read(flow, thing, (*SECTIONS, *UNMERGED))
            found[thing] = Found(thing, settings, [], is_whole=is_whole)
        own = {each.name for each in lineage(thing) if each.kind in (Ray.DEFAULTS, Ray.BUILDER)}
        named = {*found[thing].algorithms, *algorithms} - {ANY_ALGORITHM}
        found[thing].algorithms = sorted(named or own - {ANY_ALGORITHM})
        return found[thing]

    for trainer in flow.trainers:
        for thing in trainer.things:
            if trainer.algorithms != {ANY_ALGORITHM} or _resembles_config(thing):
                add(thing, _algorithms(trainer)).trainers.append(trainer)
    made = [each for each in flow.made.values() if each.kind in _CONFIG_KINDS]
    loose = [each for each in made if each not in found and _asks_for_tensorflow(flow, each)]
    inner = [
        x for each in (*found, *loose) for x in flow.held([each], None) + overrides(flow, each)
    ]
    built_on = [part for each in (*found, *loose) for part in parts([each]) if part is not each]
    partial = {*built_on, *parts(inner), *_policy_configs(flow)}
    for thing in loose:
        if thing not in partial:
            add(thing, ())
    for whole in list(found.values()):
        for thing in overrides(flow, whole.thing):
            # A copy of RLlib's defaults overrides every setting, so it must be whole itself.
            is_whole = _is_defaults(thing)
            add(thing, () if is_whole else whole.algorithms, is_whole=is_whole)
    for thing in _mutations(flow):
        add(thing, [name for each in found.values() for name in each.algorithms], is_whole=False)
    return list(found.values())


def _algorithms(trainer: Trainer) -> list[str]:
    """One that is chosen when the script runs may be any that its file names."""
    named = {each.value for each in trainer.module.nodes(ast.Constant)}
    may_be = (
        named.intersection(ray_table.new().defaults) if ANY_ALGORITHM in trainer.algorithms else ()
    )
    return sorted(trainer.algorithms.union(map(str, may_be)))


def _is_defaults(thing: Thing) -> bool:
    return any(each.kind is Ray.DEFAULTS and not each.depth for each in lineage(thing))


def overrides(flow: RayFlow, config: Thing) -> Things:
    """The settings for evaluation, and those of each policy."""
    policies = flow.held([config, *flow.held([config], "multiagent")], "policies")
    specs = flow.held(policies, None)
    found = (*flow.held([config], "evaluation_config"), *flow.held(specs, 3))
    return tuple(
        x for x in (*found, *flow.held(specs, "config")) if entries([x]) or _is_defaults(x)
    )


def _policy_configs(flow: RayFlow) -> list[Thing]:
    """One policy's settings are the last of a tuple or of a `PolicySpec`."""
    specs = flow.of_kind(Kind.SEQUENCE)
    last = [x for x in entries(specs) if x.key in (3, "config")]
    return parts(thing for entry in last for thing in flow.things(entry.module, entry.value))


def _mutations(flow: RayFlow) -> Iterator[Thing]:
    for module in flow.project:
        for keyword in module.nodes(ast.keyword):
            if keyword.arg in ("hyperparam_mutations", "hyperparam_bounds"):
                yield from flow.things(module, keyword.value)


def _resembles_config(thing: Thing) -> bool:
    names = {entry.key for entry in entries([thing])}
    return starts_as(thing, Ray.DEFAULTS, Ray.BUILDER) or bool(
        names & {"env", "framework", "num_workers", "multiagent"}
    )


def _asks_for_tensorflow(flow: RayFlow, thing: Thing) -> bool:
    own = entries([thing])
    names = {entry.key for entry in own if isinstance(entry.key, str)}
    if "model" in names or "model" in thing.inner or thing.bases:
        models = flow.held([thing], "model")
        if entries(models, "custom_model"):
            return True
    chosen = (x.value for each in own if each.key == "framework" for x in spelled(each.value))
    has_others = starts_as(thing, Ray.DEFAULTS, Ray.BUILDER) or any(
        map(is_rllibs, names - {"framework"})
    )
    return has_others and ("eager" in names or any(each in TENSORFLOW for each in chosen))
