"""Read a project's configs and experiments, have each decided, and write and report the result."""

import ast
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

from tfmigrate_rl.analysis.dict_flow import Kind, Thing, entries, keyed_reads, parts
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.trainers import ANY_ALGORITHM, Ray, RayFlow, Trainer, lineage, starts_as
from tfmigrate_rl.rules.rllib import catalogue
from tfmigrate_rl.rules.rllib.configs import algorithm, reading, refusals, tuning
from tfmigrate_rl.rules.rllib.configs.algorithm import Config
from tfmigrate_rl.rules.rllib.configs.decisions import Decisions, Key, Setting, Tree, plant, shown
from tfmigrate_rl.rules.rllib.configs.era import Era
from tfmigrate_rl.rules.rllib.configs.reading import Found, Written
from tfmigrate_rl.rules.rllib.configs.successors import REPLAY
from tfmigrate_rl.rules.rllib.configs.writing import Writer
from tfmigrate_rl.rules.rule import OUTSIDE_PATHS, Step

KERAS_2 = "run this with TF_USE_LEGACY_KERAS=1: RLlib cannot train Keras 3"
_GONE_FROM_DEFAULTS = ("multiagent", "evaluation_config")


def _has_computed_key(thing: Thing) -> bool:
    return any(each.key is None for each in thing.entries.values())


class Migration:
    def __init__(self, step: Step, flow: RayFlow, era: Era, framework: str) -> None:
        self._step, self._flow, self._era, self._framework = step, flow, era, framework
        self._writer = Writer(step, flow)
        self.configs: list[Found] = []
        """Those that are TensorFlow's."""
        self.settled: set[ast.AST | None] = set()
        """The keys that have been edited or reported."""

    def update_configs(self, *, is_current: bool) -> None:
        decided: dict[Found, Decisions] = {}
        through: dict[Thing, list[Found]] = defaultdict(list)
        for found in [*reading.configs(self._flow), *self._missing_configs()]:
            config = self._config(found)
            is_tensorflows = not config.is_torch and (
                self._era.has_ray_1_defaults
                or self._has_only_tensorflow_models
                or config.is_tensorflow
                or config.given("model/custom_model")
                or (not found.is_whole and self.configs)
            )
            decided[found] = Decisions()
            if is_tensorflows:
                self.configs.append(found)
                decided[found] = algorithm.decide(config, is_current=is_current)
                self._restore_sections(found, decided[found] if is_current else Decisions())
            is_open = any(ANY_ALGORITHM in each.algorithms for each in found.trainers)
            if is_open and len(found.algorithms) == 1 and decided[found].additions:
                names = " and ".join(found.algorithms)
                decided[found].notes.append(
                    f"this now suits {names}, and may not suit another choice"
                )
            for thing in parts([found.thing]):
                through[thing].append(found)

        def suits(thing: Thing, name: Key, value: object) -> bool:
            """A dict that several configs start from takes only what none of them would mind."""
            return all(
                decided[other].additions.get(name, ...) == value
                or (
                    thing in lineage(other.thing)
                    and any(each.key == name and each.is_certain for each in other.settings)
                )
                for other in through[thing]
            )

        for found, decisions in decided.items():
            self._apply(found.thing, found.settings, decisions, found.trainers)
            self._add(found, decisions, suits)
            self._add_apart(found, decisions)

    def update_experiments(self, metric: Callable[[str], str]) -> None:
        flow = self._flow
        others = flow.of_kind(Ray.CALL, "init", "run_experiments", "RunConfig")
        for thing in (*flow.experiments(), *others):
            settings = reading.read(flow, thing, ("stop",))
            self._apply(
                thing, settings, tuning.decide(thing.name or tuning.EXPERIMENT, settings, metric)
            )

    def finish(self) -> None:
        self._writer.finish()

    @cached_property
    def _has_only_tensorflow_models(self) -> bool:
        """TensorFlow was still the default in the first releases of Ray 2."""
        project = self._step.project
        return bool(catalogue.models(project)) and not project.mentions("torch")

    @cached_property
    def _read(self) -> set[str]:
        return {
            str(key.value) for module in self._step.project for key, _, _ in keyed_reads(module)
        }

    def _missing_configs(self) -> list[Found]:
        """A trainer that is given none ran on the defaults."""
        return [
            Found(each.owner, [], sorted(each.algorithms - {ANY_ALGORITHM}), [each])
            for each in self._flow.trainers
            if each.config is None and each.algorithms != {ANY_ALGORITHM} and not each.owner.merged
        ]

    def _config(self, found: Found) -> Config:
        flow, thing = self._flow, found.thing
        beside = (x for each in found.trainers for x in entries([each.owner], "env"))
        envs = [reading.constant(flow, each.module, each.value) for each in beside]
        statement = thing.module.statement(thing.node)
        names = " ".join(map(ast.unparse, getattr(statement, "targets", ())))
        return Config(
            found.settings,
            found.algorithms,
            self._era,
            self._framework,
            is_whole=found.is_whole,
            is_builder=starts_as(thing, Ray.BUILDER),
            has_unseen=any(x.kind is Kind.UNKNOWN or _has_computed_key(x) for x in parts([thing])),
            read=self._read,
            env=envs[0] if len(envs) == 1 else None,
            hints=(names + thing.module.function_name(thing.node), thing.module.text),
        )

    def _restore_sections(self, found: Found, decisions: Decisions) -> None:
        """The code may fill a section that RLlib's defaults no longer have."""
        for part in (each for each in lineage(found.thing) if each.kind is Ray.DEFAULTS):
            for section in _GONE_FROM_DEFAULTS:
                is_set = any(each.key == (section,) and each.is_certain for each in found.settings)
                is_filled = section in part.inner and entries([part.inner[section]])
                if is_filled and not is_set:
                    decisions.additions[section,] = {}

    def _apply(
        self,
        thing: Thing,
        settings: list[Written],
        decisions: Decisions,
        trainers: list[Trainer] | None = None,
    ) -> None:
        step, added = self._step, Tree()
        for name, value in decisions.additions.items():
            plant(added, name, value)
        for setting in (each for each in settings if each in decisions.edits):
            edit, entry = decisions.edits[setting], setting.entry
            place = entry.label or entry.value
            if place in self.settled:
                continue
            self.settled.add(place)
            if not step.project.editable(entry.module):
                message = f"{edit.message}, at {entry.module.path.name}:{entry.value.lineno}"
                for trainer in trainers or ():
                    step.decline(trainer.module, trainer.call, OUTSIDE_PATHS, message)
            elif self._writer.edit(setting, edit, settings, added):
                step.fixed(entry.module, place, edit.message)
                self._tie(entry.module, thing)
            else:
                step.decline(entry.module, place, refusals.COMPUTED_SETTING, edit.message)
        for about, refusal, message in decisions.findings:
            step.decline(*self._place(thing, about), refusal, message)
        for note in decisions.notes:
            step.note(thing.module, thing.node, note)

    def _place(self, thing: Thing, setting: Setting | None) -> tuple[Module, ast.AST]:
        if not isinstance(setting, Written):
            return thing.module, thing.node
        return setting.entry.module, setting.entry.label or setting.entry.value

    def _tie(self, module: Module, thing: Thing) -> None:
        if module is not thing.module and self._step.project.editable(thing.module):
            self._step.tie(module, thing.module)

    def _add(
        self, found: Found, decisions: Decisions, suits: Callable[[Thing, Key, object], bool]
    ) -> None:
        step, thing = self._step, found.thing
        added = [self._add_one(found, *each, suits) for each in decisions.additions.items()]
        places = [place for each in added for place in each]
        for module, node in dict.fromkeys(places):
            step.fixed(module, node, decisions.summary())
            if not any(note.message == KERAS_2 for note in step.notes):
                step.note(module, node, KERAS_2)
            self._tie(module, thing)
        if not all(added):
            handed: list[tuple[Module, ast.AST]] = [(x.module, x.call) for x in found.trainers]
            for module, node in handed or [(thing.module, thing.node)]:
                why = (
                    refusals.COMPUTED_SETTING
                    if step.project.editable(thing.module)
                    else OUTSIDE_PATHS
                )
                step.decline(module, node, why, decisions.summary())
        elif places and any(each.kind is Kind.UNKNOWN for each in parts([thing])):
            message = "this config has keys that are not in sight, and so were not checked"
            step.note(*places[0], message)

    def _add_apart(self, found: Found, decisions: Decisions) -> None:
        """Each algorithm gets what is its alone where it is handed the config."""
        step, said = self._step, {each.key for each in found.settings}
        for name, additions in decisions.apart.items():
            message = (
                f"{name} shares this config, and needs its own {', '.join(map(shown, additions))}"
            )
            takers = [each for each in found.trainers if name in each.algorithms]
            places = [x.config for x in takers if x.config and len(x.algorithms) == 1]
            if places and len(places) == len(takers) and said.isdisjoint(additions):
                for place in (each for each in places if step.project.editable(each[0])):
                    for key, value in additions.items():
                        self._writer.add_around(place, key, value)
                    step.fixed(*place, message)
                    self._tie(place[0], found.thing)
            elif (REPLAY, "type") in additions:
                step.decline(
                    found.thing.module, found.thing.node, refusals.COMPUTED_SETTING, message
                )
            else:
                step.note(found.thing.module, found.thing.node, message)

    def _add_one(
        self, found: Found, name: Key, value: object, suits: Callable[[Thing, Key, object], bool]
    ) -> list[tuple[Module, ast.AST]]:
        writer, thing, editable = self._writer, found.thing, self._step.project.editable
        if any(each.owner is thing for each in found.trainers):
            if editable(thing.module):
                writer.add_argument(thing, ("config", *name), value)
            return [(thing.module, thing.node)]
        holders = [
            each
            for each in found.settings
            if len(name) > 1 and name[:1] in (each.key, algorithm.successor(each.key))
        ]
        if holders and all(editable(each.entry.module) for each in holders):
            for holder in holders:
                writer.put_in(holder.entry, name[1:], value)
            if any(each.is_certain for each in holders):
                return [(each.entry.module, each.entry.value) for each in holders]

        def homes(candidate: Thing, below: tuple[Thing, ...]) -> list[Thing]:
            above = [homes(x, (*below, x)) for x in candidate.bases if x not in below]
            if above and all(above):
                return [home for each in above for home in each]
            return [candidate] * (writer.can_add_to(candidate) and suits(candidate, name, value))

        if chosen := homes(thing, (thing,)):
            for home in chosen:
                if not any(x.key == name and x.entry.site is home.node for x in found.settings):
                    writer.add_to(home, name, value)
            return [(home.module, home.node) for home in chosen]
        if handed := [x.config for x in found.trainers if x.config and editable(x.config[0])]:
            for place in handed:
                writer.add_around(place, name, value)
            return list(handed)
        stores = [x.entry for x in found.settings if len(x.key) == 1 and x.is_certain]
        for last in [x for x in stores if isinstance(x.site, ast.Subscript) and editable(x.module)][
            -1:
        ]:
            writer.add_after(last, name, value)
            return [(last.module, last.site)]
        return []
