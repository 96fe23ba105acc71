"""The user's functions that RLlib and Tune call, which are now called with other arguments."""

import ast
import re
from functools import partial

from tfmigrate_rl.analysis.arguments import positional
from tfmigrate_rl.analysis.dict_flow import Entry, Kind, Thing
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.trainers import RayFlow
from tfmigrate_rl.editing import dicts, layout
from tfmigrate_rl.editing.syntax import call_of
from tfmigrate_rl.rules.rllib.configs import ray_table, refusals
from tfmigrate_rl.rules.rllib.configs.reading import Found
from tfmigrate_rl.rules.rule import OUTSIDE_PATHS, Step

_Function = ast.FunctionDef | ast.Lambda
_CALLBACKS = "ray.rllib.algorithms.callbacks", "DefaultCallbacks"
_OF_EPISODES = {"env": "base_env", "policy": "policies", "episode": "episode"}
# For each key of a dict of callbacks: today's method, and what the function was given.
_OLD_CALLBACKS = {
    "on_episode_start": ("on_episode_start", _OF_EPISODES),
    "on_episode_step": ("on_episode_step", {"env": "base_env", "episode": "episode"}),
    "on_episode_end": ("on_episode_end", _OF_EPISODES),
    "on_sample_end": ("on_sample_end", {"worker": "worker", "samples": "samples"}),
    "on_train_result": ("on_train_result", {"trainer": "algorithm", "result": "result"}),
    "on_postprocess_traj": (
        "on_postprocess_trajectory",
        {
            "episode": "episode",
            "agent_id": "agent_id",
            "pre_batch": "original_batches[agent_id]",
            "post_batch": "postprocessed_batch",
            "all_pre_batches": "original_batches",
        },
    ),
}


def update_config_hooks(step: Step, flow: RayFlow, configs: list[Found]) -> None:
    settings = {each.entry: each.key[-1] for found in configs for each in found.settings}
    done: set[Thing] = set()
    for entry, name in settings.items():
        if name not in ("policy_mapping_fn", "callbacks"):
            continue
        for thing in (x for x in flow.things(entry.module, entry.value) if x not in done):
            done.add(thing)
            if name == "callbacks" and thing.kind is Kind.DICT:
                _write_callbacks_class(step, entry, thing)
            elif name == "policy_mapping_fn" and isinstance(thing.node, _Function):
                _accept_episode(step, entry, thing.module, thing.node)


def _accept_episode(step: Step, entry: Entry, module: Module, function: _Function) -> None:
    """RLlib passes the agent and the episode by position, and `worker` by keyword."""
    given = positional(function.args)
    given = given[bool(given) and given[0].arg in ("self", "cls") :]
    takes_episode = function.args.vararg or any("episode" in each.arg for each in given[1:])
    takes_worker = function.args.kwarg or "worker" in _parameters(function)
    if not given or (takes_episode and takes_worker):
        return
    message = "`policy_mapping_fn` is now also given the episode and the worker"
    if not step.project.editable(module):
        step.decline(entry.module, entry.value, OUTSIDE_PATHS, message)
        return
    if not takes_episode and (function.args.kwonlyargs or _is_given_more(module, function, given)):
        step.decline(module, function, refusals.COMPUTED_SETTING, message)
        return
    if not takes_episode:
        _add_parameter(step, module, function, f"*{_unused(function, 'args')}", after=given[0])
    if not function.args.kwarg:
        _add_parameter(step, module, function, f"**{_unused(function, 'kwargs')}")
    step.fixed(module, function, message)


def _is_given_more(module: Module, function: _Function, given: list[ast.arg]) -> bool:
    """Whether its further parameters may be filled by position, which a `*` would stop."""
    calls = (
        call_of(module, use) for use in module.names_by_id.get(getattr(function, "name", ""), ())
    )
    is_required = len(function.args.defaults) < len(given) - 1
    return is_required or any(call and len(call.args) > 1 for call in calls)


def _parameters(function: _Function) -> dict[str, ast.arg]:
    return {each.arg: each for each in ast.walk(function.args) if isinstance(each, ast.arg)}


def _unused(function: _Function, name: str) -> str:
    taken = set(re.findall(r"\w+", ast.unparse(function)))
    return next(
        each for count in range(len(taken) + 1) if (each := "_" * count + name) not in taken
    )


def _add_parameter(
    step: Step, module: Module, function: _Function, text: str, after: ast.arg | None = None
) -> None:
    accepted = function.args
    by_place = positional(accepted)
    defaults = dict(zip(reversed(by_place), reversed(accepted.defaults), strict=False))
    defaults |= {k: x for k, x in zip(accepted.kwonlyargs, accepted.kw_defaults, strict=True) if x}
    last = after or [*by_place, *filter(None, [accepted.vararg]), *accepted.kwonlyargs][-1]
    step.editor(module).replace(defaults.get(last, last), lambda old: f"{old}, {text}")


def _write_callbacks_class(step: Step, entry: Entry, thing: Thing) -> None:
    """A dict of functions becomes a class whose methods call them as before."""
    module, node, hooks = thing.module, thing.node, list(thing.entries.values())
    message = "`callbacks` must now be a class"
    statement = module.statement(node)
    is_known = all(each.key in _OLD_CALLBACKS and each.site is node for each in hooks)
    if not (is_known and isinstance(node, ast.Dict) and step.project.editable(module)):
        step.decline(entry.module, entry.value, refusals.REJECTED_SETTING, message)
        return
    editor, base = step.editor(module), step.imported(module, *_CALLBACKS)
    step.fixed(module, node, message)
    if not hooks:
        editor.replace(node, base)
        return
    name = step.fresh_name(module, "Callbacks")

    def method(hook: Entry) -> str:
        new, given = _OLD_CALLBACKS[str(hook.key)]
        taken = dict.fromkeys(each.partition("[")[0] for each in given.values())
        function = editor.operand(hook.value)
        pairs = [f"{editor.string(key)}: {value}" for key, value in given.items()]
        info = dicts.display(pairs, len(function) + 14, "", editor.unit)
        head = layout.call(f"def {new}", ["self", "*", *taken, "**kwargs"], column=8, margin="    ")
        call = f"{function}({info})"
        return f"{head}:\n{layout.indent(call, editor.unit)}\n"

    def lines() -> str:
        body = layout.indent("\n".join(map(method, hooks)), editor.unit)
        gap = "\n" if editor.margin(statement) else "\n\n"
        above = module.text.split("\n")[statement.lineno - 2].strip()
        return f"{gap * (above[-1:] not in ':')}class {name}({base}):\n{body}{gap}"

    editor.insert_above(statement, lines)
    editor.replace(node, name)


def update_callback_classes(step: Step) -> None:
    project = step.project
    for cls in filter(lambda each: project.editable(each.module), project.classes()):
        if any(x.startswith("ray.rllib.") and "Callback" in x for x in project.base_names(cls)):
            for method in getattr(cls.node, "body", ()):
                if isinstance(method, ast.FunctionDef) and method.name.startswith("on_"):
                    _update_method(step, cls.module, method)


def _update_method(step: Step, module: Module, method: ast.FunctionDef) -> None:
    editor, given = step.editor(module), _parameters(method)
    if method.args.kwarg is None and given:
        _add_parameter(step, module, method, f"**{_unused(method, 'kwargs')}")
        step.fixed(module, method, f"`{method.name}` is now given more keywords")
    if "trainer" in given and "algorithm" not in given:
        passed_on = (
            x for x in ast.walk(method) if isinstance(x, ast.keyword) and x.arg == "trainer"
        )
        supers = [x for x in passed_on if ast.unparse(module.parent(x) or x).startswith("super(")]
        uses = module.uses(module.namespace_of(method), "trainer")
        for node in (given["trainer"], *uses, *supers):
            editor.replace(node, partial(re.sub, "^trainer", "algorithm"))
        step.fixed(module, method, f"`{method.name}` is now given `algorithm`, not `trainer`")


def report_episode_members(step: Step, module: Module) -> None:
    gone = set(ray_table.old().episode) - set(ray_table.new().episode)
    for node in module.nodes(ast.Attribute):
        if node.attr in gone and "episode" in ast.unparse(node.value):
            advice = "have the environment put it in `info`, and read `episode.last_info_for()`"
            message = f"an episode has no `{node.attr}`; {advice}"
            step.decline(module, node, refusals.REMOVED_MEMBER, message)


def update_reports(step: Step, flow: RayFlow) -> None:
    """A function that Tune runs takes only the config, and reports one dict."""
    runs = (x for each in flow.experiments() for x in flow.runs(each) if x.kind is Kind.CODE)
    for thing in dict.fromkeys(runs):
        if isinstance(thing.node, ast.FunctionDef) and step.project.editable(thing.module):
            _drop_reporter(step, thing.module, thing.node)
    for module in filter(step.project.editable, step.project):
        for call in module.nodes(ast.Call):
            name = step.project.qualified(module, call.func)
            if name == "ray.tune.report" and call.keywords and not call.args:
                if call.keywords[0].arg != "metrics":
                    _report_dict(step, module, call, step.editor(module).original(call.func))
            elif name == "ray.tune.function" and len(call.args) == 1:
                _unwrap(step, module, call)


def _unwrap(step: Step, module: Module, call: ast.Call) -> None:
    editor = step.editor(module)
    editor.replace(call, lambda _: editor.text(call.args[0]))
    step.fixed(module, call, "`tune.function` is gone, and is not needed")


def _drop_reporter(step: Step, module: Module, function: ast.FunctionDef) -> None:
    given = positional(function.args)
    if len(given) < 2 or given[1].arg not in ("reporter", "checkpoint_dir"):
        return
    message = f"Tune no longer passes `{given[1].arg}`"
    calls = [call_of(module, x) for x in module.uses(module.namespace_of(function), given[1].arg)]
    reports = [each for each in calls if each and not each.args]
    is_called = any(call_of(module, use) for use in module.names_by_id.get(function.name, ()))
    if len(given) > 2 or len(reports) < len(calls) or is_called:
        advice = "use `tune.report` and `tune.get_checkpoint`"
        step.decline(module, function, refusals.REMOVED_MEMBER, f"{message}; {advice}")
        return
    editor = step.editor(module)
    last = [given[1], *function.args.defaults][-1]
    editor.replace_span((editor.span(given[0])[1], editor.span(last)[1]), "")
    step.fixed(module, function, message)
    for call in reports:
        _report_dict(step, module, call, step.imported(module, "ray", "tune.report"))


def _report_dict(step: Step, module: Module, call: ast.Call, report: str) -> None:
    editor = step.editor(module)

    def change(_: str) -> str:
        items = [
            (f"{editor.string(each.arg)}: " if each.arg else "**") + editor.text(each.value)
            for each in call.keywords
        ]
        is_whole = len(items) == 1 and items[0].startswith("**")
        return editor.call_at(
            call, report, [items[0][2:] if is_whole else f"{{{', '.join(items)}}}"]
        )

    editor.replace(call, change)
    step.fixed(module, call, "`tune.report` now takes a dict")
