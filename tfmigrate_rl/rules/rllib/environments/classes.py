"""Ports the definition of an environment or a wrapper."""

import ast
import itertools
from collections.abc import Iterator

from tfmigrate_rl.analysis.arguments import positional
from tfmigrate_rl.analysis.names import Definition, is_class
from tfmigrate_rl.editing.calls import setting
from tfmigrate_rl.editing.syntax import inside
from tfmigrate_rl.rules.rllib.environments.calls import DONE, PROTOCOL, Caller, local_name
from tfmigrate_rl.rules.rllib.environments.refusals import UNFOLLOWED, Obstacle
from tfmigrate_rl.rules.rllib.environments.survey import (
    Environments,
    is_super,
    own_method,
    parameters,
    returns,
    width,
)
from tfmigrate_rl.rules.rule import Step

# `MultiAgentEnv` now has these as properties without a setter.
_READ_ONLY = ("num_agents", "max_num_agents")
_SEEDING_RESET = """
def reset(self, *args, seed=None, **kwargs):
{0}if seed is not None:
{0}{0}self.seed(seed)
{0}return super().reset(*args, **kwargs)
"""


def obstacles(found: Environments) -> Iterator[Obstacle]:
    for cls in found.old:
        bindings = cls.module.namespace_of(cls.node).bindings
        others: list[ast.AST] = [x for name in PROTOCOL for x in bindings.get(name, ())]
        others += [
            each
            for each in inside(cls.node, ast.Attribute)
            if each.attr in PROTOCOL and isinstance(each.ctx, ast.Store)
        ]
        for node in (each for each in others if not isinstance(each, ast.FunctionDef)):
            message = f"`{cls.name}` gets its `reset` or `step` in another way than by `def`"
            yield cls.module, node, UNFOLLOWED, message


def port(step: Step, found: Environments, caller: Caller) -> None:
    """`caller` has already ported the calls in the classes' methods."""
    for cls in found.old:
        _Class(step, found, cls, caller).port()


class _Class:
    def __init__(self, step: Step, found: Environments, cls: Definition, caller: Caller) -> None:
        self._step, self._found, self._cls, self._caller = step, found, cls, caller
        self._module, self._editor = cls.module, step.editor(cls.module)

    def port(self) -> None:
        found, cls = self._found, self._cls
        if method := own_method(cls, "step"):
            self._port_step(method)
        if method := own_method(cls, "reset"):
            self._port_reset(method)
        elif (method := own_method(cls, "seed")) and self._would_lose_its_seed():
            self._editor.insert_after(method, _SEEDING_RESET.format(self._editor.unit))
        if found.has_multi_agent_base(cls):
            self._suit_multi_agent_base()
        for key in inside(cls.node, ast.Constant):
            if key.value == "render.modes":
                self._editor.replace(key, lambda text: text.replace(".", "_"))
        self._step.fixed(self._module, cls.node, f"`{cls.name}` has Gym's old `reset` and `step`")

    def _results(self, method: ast.FunctionDef) -> list[tuple[ast.Return, ast.expr]]:
        found = returns(self._module, method)
        return [(x, x.value) for x in found if x.value and x.value not in self._caller.handed_on]

    def _port_step(self, method: ast.FunctionDef) -> None:
        editor, is_multi = self._editor, self._found.is_multi_agent(self._cls)
        never = f"{{{editor.string('__all__')}: False}}" if is_multi else "False"
        for statement, value in self._results(method):
            if isinstance(value, ast.Tuple | ast.List) and width(value) == 4:
                if statement in self._caller.flags:
                    editor.replace(value.elts[DONE], self._caller.flags[statement])
                else:
                    self._insert_after(value.elts[DONE], value.elts[-1], never)
                continue
            wanted = ("obs", "reward", "done", "info")
            names = [local_name(self._module, value, name) for name in wanted]
            results = ", ".join([*names[:-1], never, names[-1]])
            start = editor.span(statement)[0]
            editor.replace_span((start, start + len("return")), f"{', '.join(names)} =")
            editor.insert_after(statement, f"return {results}")
        if isinstance(hint := method.returns, ast.Subscript) and width(hint.slice) == 4:
            assert isinstance(hint.slice, ast.Tuple)
            editor.replace(hint.slice.elts[DONE], lambda text: f"{text}, {text}")

    def _insert_after(self, item: ast.expr, following: ast.expr, new: str) -> None:
        """At the comma between them, since either may stand in brackets."""
        span = self._editor.span(item)[1], self._editor.span(following)[0]
        self._editor.replace_span(span, lambda gap: gap.replace(",", f", {new},", 1))

    def _port_reset(self, method: ast.FunctionDef) -> None:
        editor, found = self._editor, self._found
        for _, value in self._results(method):
            if "return_info" in parameters(method) and width(value) == 2:
                continue
            is_bare = isinstance(value, ast.Tuple) and not editor.original(value).startswith("(")
            statement = self._module.statement(value)
            if is_bare:
                editor.replace(value, lambda text: f"({text})")
            editor.replace(statement, lambda text: f"{text}, {{}}")
        if method.returns is not None and not isinstance(method.returns, ast.Constant):
            editor.replace(method.returns, lambda text: f"tuple[{text}, dict]")
        inner = self._inner_resets(method)
        is_passed = len(inner) == 1 and any(each.arg is None for each in inner[0].keywords)
        if method.args.kwarg and is_passed and not found.seeds_itself(self._cls):
            return
        is_read = self._module.uses(self._module.namespace_of(method), "seed")
        had_seed = "seed" in parameters(method) and is_read
        seed, options = self._add_parameters(method)
        if had_seed:
            return
        first = method.body[min(ast.get_docstring(method) is not None, len(method.body) - 1)]
        if found.seeds_itself(self._cls):
            editor.insert_above(first, f"if {seed} is not None:\n{editor.unit}self.seed({seed})")
        elif inner:
            editor.edit_call(inner[0], (), setting({"seed": seed, "options": options}))
        elif self._has_plain_base():
            editor.insert_above(first, f"super().reset(seed={seed})")

    def _inner_resets(self, method: ast.FunctionDef) -> list[ast.Call]:
        """Those of what `seed` used to reach: the base class, or the wrapped environment."""
        is_wrapper = self._found.is_wrapper(self._cls)
        return [
            call
            for call in self._module.calls_in(method)
            if isinstance(call.func, ast.Attribute) and call.func.attr == "reset"
            if any(map(self._found.is_old, self._found.receivers(self._module, call.func)))
            if is_super(call.func.value)
            or ast.unparse(call).endswith(".reset(self)")
            or (is_wrapper and ast.unparse(call.func.value) == "self.env")
        ]

    def _has_plain_base(self) -> bool:
        """Whether `super().reset` only seeds a generator, which the class has not replaced."""
        project = self._step.project
        bases = project.lineage(self._cls)[1:]
        names = [project.dotted(base) or "" for base in bases if not is_class(base)]
        return (
            any(name.endswith((".Env", ".MultiAgentEnv")) for name in names)
            and all(name.endswith((".Env", ".MultiAgentEnv", "ABC", "EzPickle")) for name in names)
            and not any(is_class(base) and own_method(base, "reset") for base in bases)
            and "np_random" not in self._found.members(self._cls)
        )

    def _add_parameters(self, method: ast.FunctionDef) -> tuple[str, str]:
        """Gives the expressions for the seed and the options."""
        accepted, editor = method.args, self._editor
        missing = [name for name in ("seed", "options") if name not in parameters(method)]
        names = (x for x in inside(method, ast.Name) if x.id in missing)
        own = self._module.namespace_of(method)
        if any(self._module.namespace(x).owner_of(x.id) is not own for x in names):
            # A parameter would hide a global of that name.
            rest = accepted.kwarg.arg if accepted.kwarg else local_name(self._module, method, "kw")
            added = [] if accepted.kwarg else [f"**{rest}"]
            seed, options = (f"{rest}.get({editor.string(name)})" for name in ("seed", "options"))
        else:
            star = ["*"] if missing and not (accepted.vararg or accepted.kwonlyargs) else []
            added, seed, options = [*star, *(f"{name}=None" for name in missing)], "seed", "options"
        listed = [*positional(accepted), accepted.vararg, *accepted.kwonlyargs]
        ends = filter(None, (*listed, *accepted.defaults, *accepted.kw_defaults))
        end = max(editor.span(each)[1] for each in ends)
        text = "".join(f", {each}" for each in added)
        editor.replace_span((end - 1, end), lambda last: last + text)
        return seed, options

    def _would_lose_its_seed(self) -> bool:
        """Whether the `reset` that it inherits knows nothing of its `seed`."""
        found = self._found
        bases = filter(is_class, found.project.lineage(self._cls)[1:])
        inherited = next((base for base in bases if own_method(base, "reset")), None)
        if inherited is not None:
            return found.seeds_itself(self._cls) and not found.seeds_itself(inherited)
        outside = found.project.base_names(self._cls)
        has_one = any("wrapper" in name.lower() or "gym.envs." in name for name in outside)
        return found.seeds_itself(self._cls) and has_one

    def _suit_multi_agent_base(self) -> None:
        cls, editor, project = self._cls, self._editor, self._step.project
        assert isinstance(cls.node, ast.ClassDef)
        bases = cls.node.bases
        for base, following in itertools.pairwise(bases):
            # `MultiAgentEnv` is now a subclass of it, and so must not come after it.
            if project.qualified(self._module, base) in ("gym.Env", "gym.core.Env"):
                editor.replace_span((editor.span(base)[0], editor.span(following)[0]), "")
        stored = {x.attr for x in inside(cls.node, ast.Attribute) if isinstance(x.ctx, ast.Store)}
        named = self._module.namespace_of(cls.node).bindings
        if hidden := [name for name in _READ_ONLY if name in stored and name not in named]:
            first = cls.node.body[ast.get_docstring(cls.node) is not None]
            comment = "# Hides the read-only property of `MultiAgentEnv`."
            editor.insert_above(first, f"{comment}\n{' = '.join(hidden)} = None\n\n")
