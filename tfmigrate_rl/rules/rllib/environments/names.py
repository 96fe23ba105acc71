"""Ports `gym`'s own names: its imports, what moved or went, and the ids of its environments."""

import ast
import re

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import External
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.editing.imports import aliased, from_import
from tfmigrate_rl.editing.syntax import call_of
from tfmigrate_rl.rules.rllib import imports
from tfmigrate_rl.rules.rllib.environments.refusals import NO_COUNTERPART
from tfmigrate_rl.rules.rule import Step

# Paths are below the package. Gymnasium has none of these.
_GONE = re.compile(
    r"(core\.)?GoalEnv|undo_logger_setup|upload|scoreboard|benchmarks?|monitoring"
    r"|wrappers\.(Monitor|monitor|monitoring|SkipWrapper|FlattenDictWrapper)"
    r"|wrappers\.(frame_stack\.)?LazyFrames"
    r"|envs\.(classic_control\.rendering|toy_text\.discrete|atari|robotics|algorithmic)"
    r"|envs\.(registration\.)?registry\.(env_specs|all|spec)"
    r"|logger\.(debug|info|setLevel|DEBUG|INFO|DISABLED)|spaces\.prng"
    r"|utils\.(closer|atomic_write|json_utils|reraise|seeding\.(hash_seed|create_seed))"
)
# It has these, with other arguments or results.
_UNLIKE = re.compile(r"vector|wrappers\.(TransformObservation|ResizeObservation)")
_MOVED = (
    (re.compile(r"^wrappers\.[a-z_]+\.(?=[A-Z])"), "wrappers."),
    (re.compile(r"^wrappers\.FrameStack$"), "wrappers.FrameStackObservation"),
    (re.compile(r"^wrappers\.GrayScale"), "wrappers.Grayscale"),
    (re.compile(r"^spaces\.(tuple|dict)_space\b"), r"spaces.\1"),
)
NEWEST_VERSIONS = {
    "Pendulum": 1,
    "FrozenLake": 1,
    "FrozenLake8x8": 1,
    "Blackjack": 1,
    "CliffWalking": 1,
    "Taxi": 3,
    "LunarLander": 3,
    "LunarLanderContinuous": 3,
    "BipedalWalker": 3,
    "BipedalWalkerHardcore": 3,
    "CarRacing": 3,
}
"""Of the environments whose earlier versions gymnasium refuses to make."""
_SEEDING = "gym.utils.seeding.np_random"


def uses_more_than_spaces(project: Project, module: Module) -> bool:
    aliases = imports.gym_aliases(project, module)
    used = [name for alias in aliases for _, name in imports.references(project, module, alias)]
    used += [name for name in aliases.values() if _is_lost(name)]
    return any(name != "gym" and not name.startswith(("gym.spaces", "gym.Space")) for name in used)


def first_line(module: Module) -> ast.AST:
    """What to point at in a file that cannot be ported."""
    named = (each for each in module.tree.body if "gym" in ast.unparse(each).partition("\n")[0])
    return next(named, module.tree.body[0])


def port(step: Step, module: Module, is_with_environments: bool) -> None:
    project = step.project
    aliases = imports.gym_aliases(project, module)
    for statement in dict.fromkeys(map(module.statement, aliases)):
        assert isinstance(statement, ast.Import | ast.ImportFrom)
        if _port_import(step, module, statement, aliases):
            code = None if is_with_environments else imports.RULE.code
            step.fixed(module, statement, "RLlib now takes `gymnasium`", code)
    for alias in module.nodes(ast.alias) if module.mentions("gym") else ():
        if not _is_lost(aliases.get(alias, "")):
            for node, name in imports.references(project, module, alias):
                _port_use(step, module, node, name, aliases.get(alias))
    _port_ids(step, module)


def _is_lost(dotted: str) -> bool:
    top, _, below = dotted.partition(".")
    patterns = {"gym": (_GONE, _UNLIKE), "gymnasium": (_GONE,)}.get(top, ())
    return any(re.match(rf"({each.pattern})(\.|$)", below) for each in patterns)


def _moved(dotted: str) -> str:
    below = dotted.partition(".")[2]
    for pattern, new in _MOVED:
        below = pattern.sub(new, below)
    return f"gymnasium.{below}".rstrip(".")


def _port_import(
    step: Step,
    module: Module,
    statement: ast.Import | ast.ImportFrom,
    aliases: dict[ast.alias, str],
) -> bool:
    """What gymnasium lacks stays an import of `gym`, which the rule on imports reports."""
    editor, own = step.editor(module), [x for x in statement.names if x in aliases]
    if all(_is_lost(aliases[alias]) for alias in own):
        return False
    if isinstance(statement, ast.Import):
        for alias in (each for each in own if not _is_lost(aliases[each])):
            name = _moved(alias.name) if alias.asname else "gymnasium"
            editor.replace(alias, aliased(name, alias.asname or "gym"))
        return True
    by_source: dict[str, list[str]] = {}
    for alias in own:
        old = f"{statement.module}.{alias.name}"
        source, _, name = (old if _is_lost(old) else _moved(old)).rpartition(".")
        by_source.setdefault(source, []).append(aliased(name, alias.asname or alias.name))
    if list(by_source.values()) == [list(map(ast.unparse, own))]:
        new = next(iter(by_source))
        editor.replace(statement, lambda text: text.replace(statement.module or "", new, 1))
    else:
        lines = (from_import(source, names, editor.unit) for source, names in by_source.items())
        editor.replace_statement(statement, "\n".join(lines))
    return True


def _port_use(step: Step, module: Module, node: ast.expr, name: str, imported: str | None) -> None:
    editor, call = step.editor(module), call_of(module, node)
    if _is_lost(name):
        step.decline(module, node, NO_COUNTERPART, f"`gymnasium` has nothing like `{name}`")
    elif imported is None:
        return
    elif name == _SEEDING and not step.project.mentions("np_random.integers("):
        # Gymnasium's gives a Generator, which has other methods and other numbers.
        editor.replace(node, step.support(module, "seeded_random_state"))
    elif name == "gym.logger.set_level" and call and len(call.args) == 1:
        logger = editor.original(node).removesuffix("set_level") or "gym.logger."
        editor.replace(call, lambda _: f"{logger}min_level = {editor.text(call.args[0])}")
    elif name.startswith("gym.spaces.") and name.endswith(".Dict") and call and not call.args:
        # Gym sorted these keys, and so decided the order of a flattened observation.
        ordered = sorted(call.keywords, key=lambda each: each.arg or "")
        for old, new in zip(call.keywords, ordered, strict=True):
            if old is not new:
                editor.replace(old, editor.original(new))
    elif not _moved(name).endswith(name.removeprefix(imported)) and name != imported:
        source, _, last = _moved(name).rpartition(".")
        editor.replace(node, step.imported(module, source, last))


def current_id(old: str) -> str:
    name, _, version = old.partition("-v")
    newest = NEWEST_VERSIONS.get(name, 0)
    return f"{name}-v{newest}" if version.isdigit() and int(version) < newest else old


def _port_ids(step: Step, module: Module) -> None:
    project = step.project
    for node in module.nodes(ast.Constant) if module.mentions("-v") else ():
        old = str(node.value)
        if (new := current_id(old)) != old and not _is_registered(project, old):
            step.editor(module).replace(node, step.editor(module).string(new))
            step.fixed(module, node, f"`gymnasium` has no `{old}`")
            step.note(module, node, f"`{new}` has small corrections that `{old}` lacked")


def _is_registered(project: Project, name: str) -> bool:
    return any(
        isinstance(target := project.resolve(module, call.func), External)
        and target.dotted.endswith((".register", ".register_env"))
        and any(getattr(each, "value", None) == name for each in ast.walk(call))
        for module in project
        for call in module.nodes(ast.Call)
    )
