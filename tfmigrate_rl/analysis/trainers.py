"""A project's RLlib trainers and Tune experiments, with the configs that reach each."""

import ast
import enum
import functools
from collections.abc import Iterator
from dataclasses import dataclass

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.analysis.dict_flow import (
    DictFlow,
    Entry,
    Key,
    Kind,
    Thing,
    Things,
    entries,
    parts,
)
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.transitive import reachable

FRAMEWORK, EAGER = "framework", "tf2"
ANY_ALGORITHM = ""
_PACKAGES = ("ray.rllib.agents.", "ray.rllib.algorithms.", "ray.rllib.contrib.")
_LOOKUPS = ("get_agent_class", "get_trainer_class", "get_algorithm_class", "get_trainable_cls")
# The parameters that each takes by position.
_CALLS = {
    "run": ("run", "name"),
    "Experiment": ("name", "run", "stop"),
    "Tuner": ("run",),
    "RunConfig": (),
    "run_experiments": ("experiments",),
    "init": ("address",),
}
_FIRST_OF_METHOD = {"framework": FRAMEWORK, "environment": "env", "callbacks": "callbacks_class"}


class Ray(enum.Enum):
    ALGORITHM = enum.auto()
    TRAINER = enum.auto()
    DEFAULTS = enum.auto()
    """A dict of RLlib's own defaults, or one inside that."""
    BUILDER = enum.auto()
    """An `AlgorithmConfig`, whose entries are the arguments of its methods."""
    CALL = enum.auto()
    """The arguments of one of Ray's entry points."""
    RESULT = enum.auto()
    TABLE = enum.auto()
    """Results whose names Tune has joined with slashes."""


@dataclass
class Trainer:
    """A call that builds a trainer, or has Tune build it."""

    module: Module
    call: ast.expr
    algorithms: frozenset[str]
    """With ANY_ALGORITHM, if it may be one that is not in sight."""
    config: tuple[Module, ast.expr] | None
    things: Things
    owner: Thing
    """The arguments, or the experiment, that the config is one of."""

    @property
    def frameworks(self) -> list[Entry]:
        return entries(self.things, FRAMEWORK)

    @property
    def is_eager(self) -> bool:
        is_said = bool(self.frameworks) and (self.is_in_sight or self._ends_with_framework)
        return is_said and all(is_constant(each.value, EAGER) for each in self.frameworks)

    @property
    def is_in_sight(self) -> bool:
        """Whether all of its config is."""
        return all(each.kind is not Kind.UNKNOWN for each in parts(self.things or [self.owner]))

    @property
    def _ends_with_framework(self) -> bool:
        own = (entry for thing in self.things for entry in thing.entries.values())
        return any(entry.key == FRAMEWORK for entry in own)

    @property
    def can_be_eager(self) -> bool:
        is_plain = all(is_constant(each.value, "tf", "tfe", EAGER) for each in self.frameworks)
        return is_plain and (self.is_in_sight or self.config is not None)


class RayFlow(DictFlow):
    def of_kind(self, kind: enum.Enum, *names: str) -> list[Thing]:
        found = (each for each in self.made.values() if each.kind is kind)
        return [each for each in found if not names or each.name in names]

    def has_kind(self, module: Module, node: ast.AST, kind: enum.Enum) -> bool:
        return any(each.kind is kind for each in parts(self.things(module, node)))

    def experiments(self) -> list[Thing]:
        """The calls and dicts that say what Tune is to run."""
        given = self.held(self.of_kind(Ray.CALL, "run_experiments"), "experiments")
        listed = self.held([each for each in given if each.kind is not Ray.CALL], None)
        calls = self.of_kind(Ray.CALL, "run", "Experiment", "Tuner")
        alike = (x for x in self.of_kind(Kind.DICT) if {"run", "config"} <= _own_keys(x))
        dicts = dict.fromkeys(each for each in (*listed, *alike) if each.kind is Kind.DICT)
        unpacked = set(parts(calls))
        return calls + [each for each in dicts if each not in unpacked]

    @functools.cached_property
    def trainers(self) -> list[Trainer]:
        found = [self._trainer(each, self._names(each)) for each in self.of_kind(Ray.TRAINER)]
        for experiment in self.experiments():
            runs = self.runs(experiment)
            if all(each.kind is not Ray.CALL for each in runs) and (names := self._named_by(runs)):
                found.append(self._trainer(experiment, names))
        return found

    def _trainer(self, owner: Thing, algorithms: frozenset[str]) -> Trainer:
        given = self._configs(owner)
        things = (x for each in given for x in self.things(each.module, each.value))
        dicts = tuple(each for each in things if each.kind is not Kind.CONSTANT)
        config = (given[0].module, given[0].value) if given else None
        assert isinstance(owner.node, ast.expr)
        return Trainer(owner.module, owner.node, algorithms, config, dicts, owner)

    def _configs(self, owner: Thing) -> list[Entry]:
        return entries([owner], "config") + entries([owner], "param_space")

    def runs(self, experiment: Thing) -> Things:
        return tuple(
            thing
            for key in ("run", "run_or_experiment", "trainable")
            for thing in self.held([experiment], key)
        )

    def _names(self, trainer: Thing) -> frozenset[str]:
        assert isinstance(trainer.node, ast.Call)
        called = self.things(trainer.module, trainer.node.func)
        return frozenset([trainer.name]) if trainer.name else self._named_by(called)

    def _named_by(self, things: Things) -> frozenset[str]:
        """The algorithms that classes or strings stand for."""
        return frozenset(name for each in things for name in self._algorithms(each))

    def _algorithms(self, thing: Thing) -> Iterator[str]:
        match thing.kind, thing.node:
            case Ray.ALGORITHM, ast.Call(args=[name]):
                yield from self._named_by(self.things(thing.module, name))
            case Ray.ALGORITHM, _:
                yield thing.name
            case Kind.CONSTANT, ast.Constant(str(name)) if name.rpartition("/")[2].isupper():
                yield name
            case Kind.CODE, ast.ClassDef():
                bases = self.project.base_names(Definition(thing.module, thing.node))
                yield from (name for name in map(_algorithm, bases) if name is not None)
            case Kind.UNKNOWN, _:
                yield ANY_ALGORITHM

    def _entry_point(self, module: Module, call: ast.Call) -> Thing | None:
        dotted = self.project.qualified(module, call.func) or ""
        package, _, name = dotted.rpartition(".")
        homes = ("ray.tune", "ray.air", "ray.train")
        if name not in _CALLS or not (package.startswith(homes) or dotted == "ray.init"):
            return None
        return self.add_arguments(
            self.thing(module, call, Ray.CALL, name), module, call, _CALLS[name]
        )

    def _on_call(self, module: Module, call: ast.Call) -> None:
        if thing := self._entry_point(module, call):
            for config in self._configs(thing):
                for function in self.runs(thing):
                    self.give(function.node, 0, (config.module, config.value))
        elif module.mentions("ray") or module.mentions("config"):
            self._result(module, call)

    def _external(self, module: Module, node: ast.AST, dotted: str) -> Things:
        head, _, last = dotted.rpartition(".")
        if dotted.startswith(_PACKAGES) and last.endswith(("CONFIG", "_default_config")):
            name = _algorithm(head) or head.rpartition(".")[2].upper()
            return (self.thing(module, node, Ray.DEFAULTS, name),)
        algorithm = _algorithm(dotted)
        return () if algorithm is None else (self.thing(module, node, Ray.ALGORITHM, algorithm),)

    def _member(self, module: Module, node: ast.Attribute, owner: Thing) -> Things:
        match owner.kind, node.attr:
            case Ray.TRAINER, "config":
                return self.held([owner], "config")
            case Ray.ALGORITHM, "_default_config":
                return (self.thing(module, node, Ray.DEFAULTS),)
            case Ray.CALL, "results_df" | "trial_dataframes" | "best_dataframe":
                return (self.thing(module, node, Ray.TABLE),)
            case _, "last_result" | "best_result":
                return (self.thing(module, node, Ray.RESULT),)
        return ()

    def _result(self, module: Module, call: ast.Call) -> Things:
        if thing := self._entry_point(module, call):
            return (thing,)
        dotted = self.project.qualified(module, call.func) or ""
        last = dotted.rpartition(".")[2]
        if dotted.startswith("ray.") and last in _LOOKUPS and call.args:
            return (self.thing(module, call, Ray.ALGORITHM),)
        if dotted.startswith("ray.tune") and last in ("function", "with_parameters") and call.args:
            return self.things(module, call.args[0])
        if dotted.startswith("ray.rllib.") and last == "PolicySpec":
            spec, names = self.thing(module, call, Kind.SEQUENCE), ("", "", "", "config")
            return (self.add_arguments(spec, module, call, names),)
        if dotted.startswith(_PACKAGES) and last.endswith("Config"):
            name = last.removesuffix("Config").removesuffix("Algorithm").upper()
            return (self.thing(module, call, Ray.BUILDER, name),)
        called = self.things(module, call.func)
        if self._named_by(tuple(x for x in called if x.kind in (Ray.ALGORITHM, Kind.CODE))):
            trainer = self.thing(module, call, Ray.TRAINER)
            return (self.add_arguments(trainer, module, call, ("config", "env")),)
        if not isinstance(call.func, ast.Attribute):
            return ()
        owners, method = self.things(module, call.func.value), call.func.attr
        return tuple(x for owner in owners for x in self._of_method(module, call, owner, method))

    def _of_method(self, module: Module, call: ast.Call, owner: Thing, method: str) -> Things:
        match owner.kind, method:
            case Ray.TRAINER, "train":
                return (self.thing(module, call, Ray.RESULT),)
            case Ray.CALL, "dataframe":
                return (self.thing(module, call, Ray.TABLE),)
            case Ray.ALGORITHM, "with_updates":
                return (owner,)
            case Ray.ALGORITHM, "get_default_config":
                return (self.thing(module, call, Ray.BUILDER, owner.name),)
            case Ray.BUILDER, "to_dict" if owner.node is getattr(call.func, "value", None):
                return (self.thing(module, call, Ray.DEFAULTS, owner.name),)
            case Ray.BUILDER, "build" | "build_algo":
                trainer = self.thing(module, call, Ray.TRAINER, owner.name)
                config = Entry(module, "config", None, getattr(call.func, "value", call), call)
                trainer.entries.setdefault(call, config)
                return (trainer,)
            case Ray.BUILDER, _ if method not in ("to_dict", "get", "validate"):
                first = [_FIRST_OF_METHOD[method]] if method in _FIRST_OF_METHOD else []
                return (self.add_arguments(owner, module, call, first),)
        return ()

    def _parameter(self, module: Module, node: ast.arg) -> Things:
        """Tune and RLlib hand results to callbacks, stoppers and stopping functions."""
        function = next(x for x in module.ancestors(node) if not isinstance(x, ast.arguments))
        signature = module.children(module.parent(node) or node)
        names = [each.arg for each in signature if isinstance(each, ast.arg)]
        is_hook = getattr(function, "name", "").endswith(("on_train_result", "on_trial_result"))
        if node.arg == "result" and (is_hook or "trial_id" in names):
            return (self.thing(module, node, Ray.RESULT),)
        if is_hook and names == [node.arg]:
            holder = self.thing(module, node, Kind.UNKNOWN)
            holder.inner.setdefault("result", self.thing(module, node, Ray.RESULT))
        return ()

    def _on_store(self, entry: Entry, owner: ast.expr) -> None:
        for thing in self.things(entry.module, owner):
            if thing.kind is Ray.BUILDER:
                thing.entries.setdefault(entry.site, entry)

    def _is_dict(self, thing: Thing) -> bool:
        return thing.kind in (Kind.DICT, Ray.DEFAULTS) and not thing.depth

    def _kind_inside(self, thing: Thing, key: Key) -> enum.Enum | None:
        if thing.kind is Ray.RESULT:
            return Ray.RESULT if key == "evaluation" else Kind.UNKNOWN
        if thing.kind is Ray.TABLE:
            return Ray.TABLE
        return Ray.DEFAULTS if thing.kind is Ray.DEFAULTS else super()._kind_inside(thing, key)


def _own_keys(thing: Thing) -> set[Key]:
    return {each.key for each in thing.entries.values()}


def _algorithm(dotted: str) -> str | None:
    """The name that Tune knows one of RLlib's classes by."""
    package, _, last = dotted.rpartition(".")
    if not dotted.startswith(_PACKAGES) or not last[0].isupper():
        return None
    name = last.removesuffix("Trainer").removesuffix("Agent")
    is_one = name != last or package.endswith("." + last.lower())
    return name.removesuffix("Algorithm").upper() if is_one else None


def lineage(thing: Thing) -> list[Thing]:
    """It and what it is a copy of, the original last."""
    return reachable([thing], lambda each: each.bases)


def starts_as(thing: Thing, *kinds: enum.Enum) -> bool:
    return any(each.kind in kinds for each in lineage(thing))


@functools.lru_cache(maxsize=1)
def ray_flow(project: Project) -> RayFlow:
    return RayFlow(project)


def find_trainers(project: Project) -> list[Trainer]:
    uses_ray = project.mentions("rllib") or project.mentions("tune")
    return ray_flow(project).trainers if uses_ray else []
