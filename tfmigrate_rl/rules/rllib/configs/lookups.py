"""Code that reads a config or a result by an old key, or names a result to Tune."""

import ast
import re
from collections.abc import Iterator

from tfmigrate_rl.analysis.arguments import argument
from tfmigrate_rl.analysis.dict_flow import Thing, keyed_reads, parts
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.trainers import Ray, RayFlow, starts_as
from tfmigrate_rl.editing.syntax import inside
from tfmigrate_rl.rules.rllib.configs import ray_table, refusals, successors
from tfmigrate_rl.rules.rllib.configs.algorithm import is_current_key, is_rllibs, successor
from tfmigrate_rl.rules.rllib.configs.decisions import Key, shown
from tfmigrate_rl.rules.rllib.configs.reading import Found
from tfmigrate_rl.rules.rule import Step

_HOLDS_CONFIG = re.compile(r"(policy|trainer|agent|algo\w*)(\(\))?\.config$|\[.config.]$")
_METRIC_PARAMETERS = ("metric", "metric_columns", "reward_attr", "checkpoint_score_attr")
_METRIC_PLACES = {
    **dict.fromkeys(("get_best_trial", "get_best_config", "get_best_logdir"), 0),
    **dict.fromkeys(("dataframe", "add_metric_column", "get_best_result"), 0),
    **dict.fromkeys(("get_best_checkpoint", "get_trial_checkpoints_paths"), 1),
}


def follow_config_reads(step: Step, flow: RayFlow, configs: list[Found]) -> None:
    sections: dict[Thing, tuple[Key, Found]] = {}
    for found in configs:
        sections |= dict.fromkeys(parts([found.thing]), ((), found))
        sections |= dict.fromkeys(parts(flow.held([found.thing], "model")), (("model",), found))
    for module in filter(step.project.editable, step.project):
        for label, owner, site in keyed_reads(module):
            name, text = str(label.value), ast.unparse(owner)
            if not (is_rllibs(name) or is_rllibs(f"model/{name}")) or name == "custom_options":
                continue
            known = [sections[x] for x in parts(flow.things(module, owner)) if x in sections]
            if known:
                _follow_read(step, module, label, site, (*known[0][0], name), known[0][1])
            elif text.endswith("model_config") or _HOLDS_CONFIG.search(text):
                section = ("model",) if text.endswith("model_config") else ()
                _follow_read(step, module, label, site, (*section, name), None)


def _follow_read(
    step: Step, module: Module, label: ast.Constant, site: ast.expr, name: Key, found: Found | None
) -> None:
    editor, new = step.editor(module), successor(name)
    if new and (len(new) == len(name) or isinstance(site, ast.Subscript)):
        editor.replace(label, lambda old: "][".join(_like(old, x) for x in new[len(name) - 1 :]))
        step.fixed(module, label, f"{shown(name)} is now {shown(new)}")
    elif found and not is_current_key("/".join(name)):
        is_set = any(each.key == name for each in found.settings)
        if (
            new
            or name == ("prioritized_replay",)
            or (starts_as(found.thing, Ray.DEFAULTS) > is_set)
        ):
            step.decline(module, label, refusals.COMPUTED_SETTING, f"{shown(name)} is gone")


def _like(quoted: str, text: str) -> str:
    """In the same quotes, which inside an f-string are the only ones allowed."""
    return f"{quoted[-1]}{text}{quoted[-1]}"


class Results:
    def __init__(self, step: Step, flow: RayFlow, *, trains: bool) -> None:
        self._step, self._flow, self._trains = step, flow, trains
        self._own = set(self._reported())
        self._stops = set(flow.held([*flow.experiments(), *flow.of_kind(Ray.CALL)], "stop"))

    def metric(self, name: str) -> str:
        """One that the project reports itself keeps its name."""
        return successors.metric(name) if self._trains and name not in self._own else name

    def _reported(self) -> Iterator[str]:
        for module in self._step.project:
            for call in module.nodes(ast.Call):
                if ast.unparse(call.func).endswith(("report", "reporter", "track.log")):
                    yield from (each.arg or "" for each in call.keywords)
                    keys = (key for x in call.args for key in getattr(x, "keys", ()))
                    yield from (str(key.value) for key in keys if isinstance(key, ast.Constant))

    def follow(self, module: Module) -> None:
        for label, owner, _ in keyed_reads(module):
            self._follow_read(module, label, owner)
        for read in module.nodes(ast.Subscript):
            if isinstance(read.slice, ast.Name) and isinstance(read.ctx, ast.Load):
                keys = self._flow.things(module, read.slice)
                names = [str(getattr(each.node, "value", "")) for each in keys]
                self._follow_computed(module, read.value, names)
        for call in module.nodes(ast.Call):
            match call:
                case ast.Call(ast.Attribute(ast.Constant(str(form)), "format"), [], [spread]):
                    self._follow_computed(module, spread.value, re.findall(r"{(\w+)", form))
            given = [argument(call, name) for name in _METRIC_PARAMETERS]
            place = _METRIC_PLACES.get(getattr(call.func, "attr", ""))
            given += call.args[place : place + 1] if place is not None else []
            is_tunes = (self._step.project.qualified(module, call.func) or "").startswith("ray.")
            for value in filter(None, given if is_tunes or place is not None else ()):
                for home, name in self._strings(module, value):
                    self._join(home, name)

    def _strings(self, module: Module, value: ast.expr) -> Iterator[tuple[Module, ast.Constant]]:
        for thing in self._flow.things(module, value):
            if isinstance(thing.node, ast.Constant | ast.List | ast.Dict):
                found = getattr(thing.node, "keys", None) or inside(thing.node, ast.Constant)
                yield from ((thing.module, x) for x in found if isinstance(x, ast.Constant))

    def _join(self, module: Module, label: ast.Constant) -> None:
        old = str(label.value)
        if (new := self.metric(old)) != old and self._step.project.editable(module):
            self._step.editor(module).replace(label, lambda text: _like(text, new))
            self._step.fixed(module, label, f"the result `{old}` is now `{new}`")

    def _follow_read(self, module: Module, label: ast.Constant, owner: ast.expr) -> None:
        step, flow, name = self._step, self._flow, str(label.value)
        is_gone = name in ray_table.old().results and not successors.episode_statistic(name)
        if successors.metric(name) == name and not is_gone:
            return
        is_stop = not self._stops.isdisjoint(flow.things(module, owner))
        if is_stop or name == "sampler_results" or flow.has_kind(module, owner, Ray.TABLE):
            self._join(module, label)
        elif flow.has_kind(module, owner, Ray.RESULT):
            if is_gone:
                step.decline(module, label, refusals.REMOVED_MEMBER, f"no result is named `{name}`")
            elif name not in self._own or not ast.unparse(owner).endswith("_result"):
                self._nest(module, owner, step.editor(module).original(label), name)
        elif self._may_be_result(module, owner) and name not in self._own:
            message = (
                f"if this is a result of training, `{name}` is now under `{successors.EPISODES}`"
            )
            step.decline(module, label, refusals.REMOVED_MEMBER, message)

    def _nest(self, module: Module, owner: ast.expr, quoted: str, name: str) -> None:
        inner = _like(quoted, successors.EPISODES)
        self._step.editor(module).replace(owner, lambda text: f"{text}[{inner}]")
        self._step.fixed(module, owner, f"`{name}` is now under `{successors.EPISODES}`")

    def _follow_computed(self, module: Module, owner: ast.expr, names: list[str]) -> None:
        """A result is read by any of these names."""
        moved = [name for name in names if successors.episode_statistic(name)]
        if not moved or not self._flow.has_kind(module, owner, Ray.RESULT):
            return
        if moved == names and not any(type(x) is ast.JoinedStr for x in module.ancestors(owner)):
            self._nest(module, owner, self._step.editor(module).quote, moved[0])
        else:
            message = f"`{moved[0]}` is now under `{successors.EPISODES}`"
            self._step.decline(module, owner, refusals.REMOVED_MEMBER, message)

    def _may_be_result(self, module: Module, owner: ast.expr) -> bool:
        named = getattr(owner, "id", "")
        sources = (ast.unparse(each.node) for each in self._flow.things(module, owner))
        is_new = any(successors.EPISODES in each or ".train()" in each for each in sources)
        return self._trains and named.endswith("result") and not is_new
