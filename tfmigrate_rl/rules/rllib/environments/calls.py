"""Ports the code that uses an environment: `reset`, `step`, `seed`, and what wrappers passed on."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from tfmigrate_rl.analysis.arguments import all_arguments, is_constant
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.tf_api.tables import words
from tfmigrate_rl.editing.calls import dropping, setting
from tfmigrate_rl.editing.syntax import call_of, inside, is_whole_value, reads_of
from tfmigrate_rl.rules.rllib.environments.refusals import NO_COUNTERPART, UNFOLLOWED, Obstacle
from tfmigrate_rl.rules.rllib.environments.survey import (
    Environments,
    Origin,
    Value,
    is_super,
    returns,
    width,
)
from tfmigrate_rl.rules.rule import Step

PROTOCOL = ("reset", "step")
DONE = 2
_DRAWS = {
    "randint": "integers",
    "rand": "random",
    "random_sample": "random",
    "randn": "standard_normal",
}
# What a wrapper of gymnasium's has. Gym's also passed on every other public name.
_ON_WRAPPERS = words(
    "action_space observation_space metadata spec np_random render_mode unwrapped env close "
    "class_name action observation reward get_wrapper_attr has_wrapper_attr"
)


@dataclass(frozen=True)
class Site:
    """An attribute of something that may be an environment."""

    module: Module
    node: ast.Attribute
    owners: frozenset[Value]
    is_old: bool


def sites(found: Environments) -> list[Site]:
    listed, shown = [], _shown_to_be_environments(found)
    for module in found.project:
        for node in module.nodes(ast.Attribute):
            is_method = node.attr in (*PROTOCOL, "seed", "render")
            if not isinstance(node.ctx, ast.Load) or not (is_method or found.has_old):
                continue
            owners = frozenset(found.receivers(module, node))
            is_old = any(map(found.is_old, owners))
            if owners == {Origin.UNKNOWN} and found.has_old and is_method:
                is_shown = not shown.isdisjoint(found.sources(module, node.value))
                is_like = is_shown or _looks_like_one(module, node.value)
                is_like = is_like and not found.makes_only_its_own(module, node.value)
                is_old = is_like and call_of(module, node) is not None
            site = Site(module, node, owners, is_old)
            if node.attr == "render" or (is_old and (is_method or _was_passed_on(found, site))):
                listed.append(site)
    return listed


def _shown_to_be_environments(found: Environments) -> set[ast.AST]:
    """Parameters and calls. What one use of an object shows holds for its other uses too."""
    return {
        source
        for module in (found.project if found.has_old else ())
        for node in module.nodes(ast.Attribute)
        if node.attr in PROTOCOL and _looks_like_one(module, node.value)
        for source in found.sources(module, node.value)
    }


def _looks_like_one(module: Module, receiver: ast.expr) -> bool:
    """By its name, or because the same function takes four results from its `step`."""
    text, last = ast.unparse(receiver), receiver
    while isinstance(last, ast.Subscript):
        last = last.value
    name = getattr(last, "attr", None) or getattr(last, "id", "")
    return (
        "env" in name.lower()
        or name == "unwrapped"
        or any(
            ast.unparse(call.func) == f"{text}.step" and width(_targets(module, call)) == 4
            for call in module.calls_in(module.function(receiver))
        )
    )


def _was_passed_on(found: Environments, site: Site) -> bool:
    name, receiver = site.node.attr, site.node.value
    if name == "env":
        return _is_made(found, site.module, receiver)
    if name in _ON_WRAPPERS or name.startswith("_") or is_super(receiver):
        return False
    wrappers = [owner for owner in site.owners if found.is_wrapper(owner)]
    own = [x for x in wrappers if isinstance(x, Definition)]
    if getattr(receiver, "id", "") == "self":
        # A base class may count on its subclasses, or be one of the library's with more names.
        outside = {name for cls in own for name in found.project.base_names(cls)}
        if any(name.startswith("gym.wrappers.") for name in outside):
            return False
        family = [each for cls in own for each in (cls, *found.project.subclasses(cls))]
        return bool(own) and not any({name, "__getattr__"} & found.members(x) for x in family)
    if any(x.attr == name and isinstance(x.ctx, ast.Store) for x in _of_same(site)):
        return False
    return any(x not in own or not {name, "__getattr__"} & found.members(x) for x in wrappers)


def _of_same(site: Site) -> list[ast.Attribute]:
    text = ast.unparse(site.node.value)
    named = (x for x in site.module.nodes(ast.Attribute) if x.attr == site.node.attr)
    return [each for each in named if ast.unparse(each.value) == text]


def _is_made(found: Environments, module: Module, node: ast.expr) -> bool:
    """Whether it is just what `gym.make` gave, which had one wrapper and now has three."""
    if isinstance(node, ast.Name):
        earlier = [x for x in module.bindings(node) if getattr(x, "lineno", 0) < node.lineno]
        value = module.assigned(earlier[0]) if len(earlier) == 1 else None
        node = value or node
    called = found.project.qualified(module, node.func) if isinstance(node, ast.Call) else None
    return called == "gym.make"


def _targets(module: Module, call: ast.Call) -> ast.expr | None:
    statement = module.parent(call)
    is_plain = isinstance(statement, ast.Assign) and len(statement.targets) == 1
    return statement.targets[0] if isinstance(statement, ast.Assign) and is_plain else None


def obstacles(found: Environments, listed: list[Site]) -> Iterator[Obstacle]:
    for site in (each for each in listed if each.is_old and each.node.attr in PROTOCOL):
        text = ast.unparse(site.node)
        others = [x for x in site.owners if x is not Origin.UNKNOWN and not found.is_old(x)]
        others = [x for x in others if isinstance(x, Origin) or found.project.method(x, "step")]
        call = call_of(site.module, site.node)
        if call is None:
            yield site.module, site.node, UNFOLLOWED, f"`{text}` is passed on, to be called later"
        elif others and not isinstance(site.module.parent(call), ast.Expr):
            message = f"`{text}` may be a gym environment's, or that of something else"
            yield site.module, site.node, UNFOLLOWED, message


class Caller:
    def __init__(self, step: Step, found: Environments, listed: list[Site]) -> None:
        self._step, self._found, self._sites = step, found, listed
        self.flags: dict[ast.Return, str] = {}
        """For a result that passes on an inner environment's `done`, the two flags to give."""
        self.handed_on: set[ast.AST] = set()
        """The calls whose results a `reset` or a `step` can return as they now are."""
        self._unpaired: list[tuple[Module, ast.Call]] = []
        self._steps = {call_of(x.module, x.node) for x in listed if x.node.attr == "step"}

    def port(self) -> None:
        edits = {"reset": self._reset, "step": self._take_step, "seed": self._seed}
        for site in self._sites:
            call, name = call_of(site.module, site.node), site.node.attr
            if not self._step.project.editable(site.module):
                continue
            if name == "render":
                self._render(site, call)
            elif name not in edits:
                self._reach_inside(site)
            elif call and (message := edits[name](site, call)):
                self._step.fixed(site.module, call, message)

    def port_makes(self, module: Module) -> None:
        """Gymnasium wraps all that it makes, and RLlib knows a `MultiAgentEnv` by its class."""
        editor = self._step.editor(module)
        for call in module.nodes(ast.Call):
            if cls := self._found.made_bare(module, call):
                if self._found.is_multi_agent(cls):
                    editor.edit_call(call, ("id",), setting({"disable_env_checker": "True"}))
                editor.replace(call, lambda text: f"{text}.unwrapped")
                self._step.fixed(module, call, f"`make` gave `{cls.name}` itself, with no wrapper")

    def port_draws(self, module: Module) -> None:
        """The library's own `np_random` is now a Generator. One that the project made is not."""
        found, editor = self._found, self._step.editor(module)
        for node in module.nodes(ast.Attribute):
            source, call = node.value, call_of(module, node)
            if not (call and isinstance(source, ast.Attribute) and source.attr == "np_random"):
                continue
            owners = found.receivers(module, source)
            inner = [x for x in owners if isinstance(x, Origin) or found.is_wrapper(x)]
            makers = [*(found.old if inner else ()), *(x for x in owners if x in found.old)]
            is_own = any(
                "np_random" in found.members(x) for x in makers if isinstance(x, Definition)
            )
            if node.attr in _DRAWS and any(map(found.is_old, owners)) and not is_own:
                editor.replace(node, f"{editor.original(source)}.{_DRAWS[node.attr]}")
                if node.attr in ("rand", "randn") and len(call.args) > 1:
                    span = editor.span(call.args[0])[0], editor.span(call.args[-1])[1]
                    editor.replace_span(span, lambda sizes: f"({sizes})")
                self._step.fixed(module, node, f"a Generator has no `{node.attr}`")

    def finish(self) -> None:
        """Last, since a call can be given the seed only while it is still a bare call."""
        for module, call in self._unpaired:
            self._step.editor(module).replace(call, lambda text: f"{text}[0]")

    def _method_around(self, module: Module, node: ast.AST) -> str:
        """Its name, if it is a method of a class that is being ported."""
        home = module.method_class(module.function(node))
        is_ported = home is not None and Definition(module, home) in self._found.old
        return module.function_name(node) if is_ported else ""

    def _is_left_or_handed_on(self, site: Site, call: ast.Call) -> bool:
        parent = site.module.parent(call)
        is_own = self._method_around(site.module, call) == site.node.attr
        if isinstance(parent, ast.Return) and is_own:
            self.handed_on.add(call)
        return isinstance(parent, ast.Expr) or call in self.handed_on

    def _reset(self, site: Site, call: ast.Call) -> str | None:
        module, editor = site.module, self._step.editor(site.module)
        if self._is_left_or_handed_on(site, call):
            return None
        target = _targets(module, call)
        if target is not None and not isinstance(target, ast.Tuple | ast.List):
            editor.replace(target, lambda text: f"{text}, {local_name(module, call, '_')}")
        else:
            self._unpaired.append((module, call))
        return "`reset` now gives an info as well"

    def _take_step(self, site: Site, call: ast.Call) -> str | None:
        module, editor = site.module, self._step.editor(site.module)
        parent, targets = module.parent(call), _targets(module, call)
        if self._is_left_or_handed_on(site, call) or _takes_only_the_start(module, call):
            return None
        if isinstance(parent, ast.Subscript) and is_constant(parent.slice, 3):
            editor.replace(parent.slice, "4")
        elif (
            isinstance(targets, ast.Tuple | ast.List)
            and width(targets) == 4
            and not module.mentions("TimeLimit.truncated")
        ):
            self._unpack(site, module.statement(call), targets.elts[DONE])
        else:
            editor.replace(call, lambda text: f"{self._step.support(module, 'with_done')}({text})")
        return "`step` now tells a terminated episode from a truncated one"

    def _unpack(self, site: Site, statement: ast.stmt, done: ast.expr) -> None:
        module, editor = site.module, self._step.editor(site.module)
        reads = reads_of(module, done) if isinstance(done, ast.Name) else None
        is_keyed = any(_has_key(module.parent(each), "__all__") for each in reads or ())
        is_unread = reads == [] and (module.function(done) or ast.unparse(done) == "_")
        # No multi-agent environment that is ported truncates.
        if is_unread or is_keyed or all(map(self._found.is_multi_agent, site.owners)):
            editor.replace(done, lambda text: f"{text}, {local_name(module, done, '_')}")
            return
        flags = [local_name(module, done, name) for name in ("terminated", "truncated")]
        passing = self._passing_on(module, done) if isinstance(done, ast.Name) else {}
        self.flags.update(dict.fromkeys(passing.values(), ", ".join(flags)))
        editor.replace(done, ", ".join(flags))
        if reads is None or not set(reads) <= set(passing):
            editor.insert_after(statement, f"{editor.original(done)} = {' or '.join(flags)}")

    def _passing_on(self, module: Module, done: ast.Name) -> dict[ast.expr, ast.Return]:
        """The results of a wrapper's `step` that give `done` just as an inner `step` gave it."""
        function = module.function(done)
        if function is None or self._method_around(module, done) != "step":
            return {}
        setters = [module.statement(each) for each in module.bindings(done)]
        others = [x for x in setters if getattr(x, "value", None) not in self._steps]
        results = {
            each.value.elts[DONE]: each
            for each in returns(module, function)
            if isinstance(each.value, ast.Tuple) and width(each.value) == 4
        }
        results = {flag: each for flag, each in results.items() if ast.unparse(flag) == done.id}
        match others:
            case []:
                return results
            case [ast.Assign([ast.Name()], ast.Constant(None | False)) as start] if (
                results and setters[:-1] == [start] and module.parent(start) is function
            ):
                flags = (local_name(module, done, name) for name in ("terminated", "truncated"))
                self._step.editor(module).insert_after(start, f"{' = '.join(flags)} = False")
                return results
        return {}

    def _seed(self, site: Site, call: ast.Call) -> str | None:
        module, editor, found = site.module, self._step.editor(site.module), self._found
        receiver, given = site.node.value, all_arguments(call)
        if all(isinstance(x, Definition) and found.project.method(x, "seed") for x in site.owners):
            return None
        statement = module.statement(call)
        if len(given) == 1 and (reset := self._reset_after(site, call)):
            editor.edit_call(reset, (), setting({"seed": editor.original(given[0])}))
            editor.delete(statement)
            return "`reset` now takes the seed"
        helper = self._step.support(module, "seed_environment")
        if not is_super(receiver):
            editor.replace(site.node, helper)
            editor.edit_call(call, (), lambda edited: edited.prepend(editor.text(receiver)))
        elif any(map(found.is_wrapper, site.owners)):
            editor.replace(site.node, helper)
            editor.edit_call(call, (), lambda edited: edited.prepend("self.env"))
        else:
            editor.replace(site.node, self._step.support(module, "seed_generator"))
            editor.edit_call(call, (), lambda edited: edited.prepend("self"))
        return "an environment no longer has a `seed` method"

    def _reset_after(self, site: Site, call: ast.Call) -> ast.Call | None:
        statement = site.module.parent(call)
        if not isinstance(statement, ast.Expr) or is_super(site.node.value):
            return None
        block = site.module.block(statement)
        for following in block[block.index(statement) + 1 :][:1]:
            for each in inside(following, ast.Call):
                is_reset = ast.unparse(each) == f"{ast.unparse(site.node.value)}.reset()"
                is_first = is_whole_value(site.module, each) and each in vars(following).values()
                if is_reset and is_first and not self._method_around(site.module, each):
                    return each
        return None

    def _render(self, site: Site, call: ast.Call | None) -> None:
        found, editor = self._found, self._step.editor(site.module)
        is_wrapped = any(x is Origin.CURRENT or found.is_wrapper(x) for x in site.owners)
        own = [x for x in site.owners if isinstance(x, Definition)]
        if not call or not is_wrapped or (own and found.project.method(own[-1], "render")):
            return
        drawers = [cls for cls in found.old if found.project.method(cls, "render")]
        given = all_arguments(call)
        if not site.is_old and not given:
            return
        if drawers and not any(map(found.is_wrapper, drawers)):
            editor.replace(site.node.value, lambda text: f"{text}.unwrapped")
            self._step.fixed(site.module, call, "a wrapper no longer passes a mode to `render`")
        elif given and not is_constant(given[0], "human"):
            self._step.decline(site.module, call, NO_COUNTERPART, "`render` takes no mode")
        else:
            editor.edit_call(call, ("mode",), dropping("mode"))
            message = 'this draws only if the environment is made with `render_mode="human"`'
            self._step.note(site.module, call, message)

    def _reach_inside(self, site: Site) -> None:
        found, editor, name = self._found, self._step.editor(site.module), site.node.attr
        wrappers = (cls for cls in found.classes if found.is_wrapper(cls))
        if name == "env":
            editor.replace(site.node, lambda text: text.removesuffix("env") + "unwrapped")
        elif any(name in found.members(cls) for cls in wrappers):
            look_up = f"get_wrapper_attr({editor.string(name)})"
            editor.replace(site.node, lambda text: text.removesuffix(name) + look_up)
        else:
            editor.replace(site.node, lambda text: f"{text.removesuffix(name)}unwrapped.{name}")
        self._step.fixed(site.module, site.node, f"wrappers no longer pass `{name}` on")


def local_name(module: Module, node: ast.AST, wanted: str) -> str:
    """One that nothing reads where `node` runs, and that `_` alone may share."""
    names = inside(module.function(node) or module.tree, ast.Name)
    taken = {x.id for x in names if x.id != "_" or isinstance(x.ctx, ast.Load)}
    taken |= {each.arg for each in inside(module.function(node) or ast.Pass(), ast.arg)}
    while wanted in taken:
        wanted += "_"
    return wanted


def _has_key(node: ast.AST | None, key: str) -> bool:
    return isinstance(node, ast.Subscript) and is_constant(node.slice, key)


def _takes_only_the_start(module: Module, call: ast.Call) -> bool:
    """The observation and the reward are where they were."""
    parent, targets = module.parent(call), _targets(module, call)
    if isinstance(parent, ast.Subscript):
        return ast.unparse(parent.slice) in ("0", "1", "-1", ":1", ":2", "0:2")
    *first, last = targets.elts if isinstance(targets, ast.Tuple) else [None]
    return last is not None and len(first) <= DONE and ast.unparse(last) == "*_"
