"""Which classes are environments of the old kind, and which expressions may hold one."""

import ast
import enum
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from tfmigrate_rl.analysis.arguments import all_arguments, argument, positional
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition, External, Target, is_class
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.editing.syntax import inside
from tfmigrate_rl.rules.rllib.imports import gym_aliases

_OLD_EXAMPLES = "ray.rllib.examples.env."
_NEUTRAL_BASES = ("object", "abc.ABC")
_HOLD_THEIR_ARGUMENTS = ("copy.", "list", "tuple", "dict", "enumerate", "zip", "sorted", "reversed")
_GIVE_THEIR_ITEMS = ("values", "items", "get", "pop", "copy")
# Deeper than this, answers are kept even so, since following them anew could take very long.
_EXACT_DEPTH = 6
_Parts = Iterator[ast.expr]


class Origin(enum.Enum):
    """Of an object whose class is not the project's."""

    WRAPPED = "what `gym.make` gives, or what a wrapper wraps"
    BARE = "one of Gym's own classes, or what `unwrapped` gives"
    CURRENT = "gymnasium's"
    FOREIGN = "another library's, or what gymnasium's wrappers hold"
    UNKNOWN = "out of sight"


Value = Definition | Origin
"""A definition stands for an instance of that class."""
_Found = Value | ast.AST
"""Beside UNKNOWN, the parameter or call that it came from."""


def returns(module: Module, function: ast.AST) -> list[ast.Return]:
    return [each for each in inside(function, ast.Return) if module.function(each) is function]


def parameters(function: ast.AST) -> set[str]:
    assert isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef)
    return {each.arg for each in (*positional(function.args), *function.args.kwonlyargs)}


def own_method(cls: Definition, name: str) -> ast.FunctionDef | None:
    bound = cls.module.namespace_of(cls.node).bindings.get(name, ())
    return next((each for each in reversed(bound) if isinstance(each, ast.FunctionDef)), None)


def width(node: ast.AST | None) -> int | None:
    """How many items a tuple or list spells out."""
    items = node.elts if isinstance(node, ast.Tuple | ast.List) else [ast.Starred(ast.Tuple([]))]
    return None if any(isinstance(each, ast.Starred) for each in items) else len(items)


def is_super(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == "super"


def is_environment_base(name: str) -> bool:
    top, last = name.partition(".")[0], name.rpartition(".")[2]
    if top in ("gym", "gymnasium"):
        return last.endswith(("Env", "Wrapper")) or ".wrappers." in name
    return top == "ray" and (last == "MultiAgentEnv" or name.startswith(_OLD_EXAMPLES))


class Environments:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._open: set[ast.AST] = set()
        self._known: dict[ast.AST, set[_Found]] = {}
        self.classes = self._find_classes()
        self.old = [cls for cls in self.classes if self._is_old(cls)]

    def _find_classes(self) -> list[Definition]:
        project = self.project
        found = {
            cls
            for cls in project.classes()
            if any(map(is_environment_base, project.base_names(cls))) or self._acts_as_one(cls)
        }
        # A plain base class may be where `step` is written.
        for cls in list(found):
            inherited = [project.method(cls, name) for name in ("reset", "step")]
            for base in filter(is_class, project.lineage(cls)):
                gives = any(each and each.node in ast.walk(base.node) for each in inherited)
                if gives or 4 in self._step_widths(base):
                    found.update([base, *project.subclasses(base)])
        return [cls for cls in project.classes() if cls in found]

    def _acts_as_one(self, cls: Definition) -> bool:
        """RLlib takes any object that has the two methods and the two spaces."""
        outside = [base for base in self.project.lineage(cls) if not is_class(base)]
        return (
            all(self.project.dotted(base) in _NEUTRAL_BASES for base in outside)
            and all(self.project.method(cls, name) for name in ("reset", "step"))
            and {"observation_space", "action_space"} <= self.members(cls)
        )

    def _step_widths(self, cls: Definition) -> set[int | None]:
        method = own_method(cls, "step")
        return {width(each.value) for each in returns(cls.module, method)} if method else set()

    def _is_old(self, cls: Definition) -> bool:
        for base in filter(is_class, self.project.lineage(cls)):
            widths, reset = self._step_widths(base), own_method(base, "reset")
            if not widths.isdisjoint((4, 5)):
                return 5 not in widths
            if reset and (not reset.args.kwarg or "options" in parameters(reset)):
                return not {"seed", "options"} <= parameters(reset)
        made = map(self._from_library, self.project.base_names(cls))
        return any(each in (Origin.WRAPPED, Origin.BARE) for each in made)

    @cached_property
    def _steps_give_five(self) -> bool:
        """As they do in `gym` itself from 0.26."""
        taken = {
            width(node.targets[0])
            for module in self.project
            for node in module.nodes(ast.Assign)
            if isinstance(node.value, ast.Call) and getattr(node.value.func, "attr", "") == "step"
        }
        return 5 in taken and 4 not in taken

    @cached_property
    def has_old(self) -> bool:
        calls = ((m, call) for m in self.project if m.mentions("gym") for call in m.nodes(ast.Call))
        names = (self.project.qualified(module, call.func) or "" for module, call in calls)
        made = (self._from_library(name) for name in names)
        return bool(self.old) or any(each in (Origin.WRAPPED, Origin.BARE) for each in made)

    def makes_only_its_own(self, module: Module, node: ast.expr) -> bool:
        """Whether the project made this where it has a simulator of its own, and no Gym's."""
        sources = self.sources(module, node)
        if not sources or not all(isinstance(each, ast.Call) for each in sources):
            return False
        loaded = self.project.loaded_by([module.path])
        stepping = [
            x for x in self.project.classes() if x.module.path in loaded and self._step_widths(x)
        ]
        has_gym = any(gym_aliases(self.project, self.project.modules[path]) for path in loaded)
        return bool(stepping) and not has_gym and {*stepping}.isdisjoint(self.classes)

    def has_multi_agent_base(self, cls: Definition) -> bool:
        return any(name.endswith(".MultiAgentEnv") for name in self.project.base_names(cls))

    def is_wrapper(self, value: Value) -> bool:
        if isinstance(value, Origin):
            return value is Origin.WRAPPED
        names = filter(is_environment_base, self.project.base_names(value))
        return any("wrapper" in name.lower() for name in names)

    def is_multi_agent(self, value: Value) -> bool:
        if isinstance(value, Origin):
            return False
        step = self.project.method(value, "step")
        texts = [each.value for each in inside(step.node, ast.Constant)] if step else []
        return "__all__" in texts or any(
            self.has_multi_agent_base(each) for each in (value, *self.project.subclasses(value))
        )

    def is_old(self, value: Value) -> bool:
        return value in (Origin.WRAPPED, Origin.BARE) or value in self.old

    def seeds_itself(self, cls: Definition) -> bool:
        method = self.project.method(cls, "seed")
        return bool(method and len(parameters(method.node)) > 1 and not self._stored(cls, "seed"))

    def members(self, cls: Definition) -> set[str]:
        """What the project's own code gives its instances."""
        bases = list(filter(is_class, self.project.lineage(cls)))
        named = {name for base in bases for name in base.module.namespace_of(base.node).bindings}
        attributes = (each for base in bases for each in inside(base.node, ast.Attribute))
        return named | {each.attr for each in attributes if _is_own_store(each)}

    def receivers(self, module: Module, node: ast.Attribute) -> set[Value]:
        """Whose method or attribute it may be, also through `super()` or a class's name."""
        owner = self.project.resolve(module, node.value)
        if is_super(node.value) and (home := module.method_class(module.function(node))):
            return {self._inherited(Definition(module, home), node.attr)}
        if is_class(owner):
            return {owner}
        if isinstance(owner, External):
            return {self._from_library(owner.dotted)}
        return {x for x in self._values(module, node.value) if not isinstance(x, ast.AST)}

    def sources(self, module: Module, node: ast.expr) -> set[ast.AST]:
        """Where it comes from, as far as its class is out of sight."""
        return {each for each in self._values(module, node) if isinstance(each, ast.AST)}

    def _inherited(self, cls: Definition, name: str) -> Value:
        bases = self.project.lineage(cls)[1:]
        if found := next((b for b in bases if is_class(b) and own_method(b, name)), None):
            return found
        outside = [self.project.dotted(base) or "" for base in bases if not is_class(base)]
        named = [each for each in outside if each not in _NEUTRAL_BASES]
        return self._from_library(named[0]) if named else Origin.FOREIGN

    def _from_library(self, name: str) -> Origin:
        if name.startswith("gym") and (name.endswith(".make") or is_environment_base(name)):
            if name.startswith("gymnasium.") or (name.startswith("gym.") and self._steps_give_five):
                return Origin.CURRENT
            if name.startswith("gym."):
                return Origin.BARE if name.endswith("Env") else Origin.WRAPPED
        if name.startswith(_OLD_EXAMPLES):
            return Origin.BARE
        # RLlib's own wrappers have moved on with it, so they follow what they are given.
        return Origin.UNKNOWN if name.startswith("ray.") else Origin.FOREIGN

    def _values(self, module: Module, node: ast.AST) -> set[_Found]:
        """A container stands for its items."""
        if node in self._open:
            return set()
        if node in self._known:
            return self._known[node]
        self._open.add(node)
        found = set(self._find(module, node))
        self._open.remove(node)
        # An answer from within a cycle lacks what the open expressions will add.
        if not self._open or len(self._open) > _EXACT_DEPTH:
            self._known[node] = found
        return found

    def _find(self, module: Module, node: ast.AST) -> Iterator[_Found]:
        parts: list[ast.expr] = []
        match node:
            case ast.Name():
                bound = [Definition(module, each) for each in module.bindings(node)]
                target = self.project.resolve(module, node)
                if isinstance(target, Definition) and target.module is not module:
                    bound = [target]
                yield from (x for each in bound for x in self._bound(each.module, each.node))
                yield from () if bound else [Origin.UNKNOWN]
            case ast.Attribute():
                for owner in self.receivers(module, node):
                    yield from self._attribute(owner, node.attr)
            case ast.Call():
                yield from self._result(module, node)
            case ast.Subscript(part) | ast.ListComp(part) | ast.GeneratorExp(part):
                parts = [part]
            case ast.DictComp(value=part) | ast.Starred(part):
                parts = [part]
            case ast.IfExp(_, first, second) | ast.BinOp(first, _, second):
                parts = [first, second]
            case ast.List(items) | ast.Tuple(items) | ast.Dict(_, items) | ast.BoolOp(_, items):
                parts = items
        for part in parts:
            yield from self._values(module, part)

    def _bound(self, module: Module, binding: ast.AST) -> set[_Found]:
        if isinstance(binding, ast.arg):
            return self._passed(module, binding)
        source = module.assigned(binding)
        holder = next((x for x in module.ancestors(binding) if not isinstance(x, ast.Tuple)), None)
        if isinstance(holder, ast.For | ast.comprehension):
            source = holder.iter
        elif isinstance(holder, ast.withitem):
            source = holder.context_expr
        if source is None or not isinstance(binding, ast.Name):
            return {Origin.UNKNOWN}
        fillings = self._put_into(module, module.uses(module.namespace(binding), binding.id))
        return {x for each in (source, *fillings) for x in self._values(module, each)}

    def _put_into(self, module: Module, holders: Sequence[ast.expr]) -> _Parts:
        for holder in holders:
            match outer := module.parent(holder):
                case ast.Subscript() if value := module.assigned(outer):
                    yield value
                case ast.Attribute(attr="append") if isinstance(
                    c := module.parent(outer), ast.Call
                ):
                    yield from c.args

    def _passed(self, module: Module, parameter: ast.arg) -> set[_Found]:
        accepted = module.parent(parameter)
        assert isinstance(accepted, ast.arguments)
        function, listed = module.parent(accepted), positional(accepted)
        home = module.method_class(function)
        place = listed.index(parameter) - bool(home) if parameter in listed else None
        if home and place == -1 and parameter.arg == "self":
            return {Definition(module, home)}
        called = home if home and getattr(function, "name", "") == "__init__" else function
        given = [(m, argument(call, parameter.arg, place)) for m, call in self._calls[called]]
        found = {x for m, each in given if each for x in self._values(m, each)}
        return found or {Origin.UNKNOWN, parameter}

    @cached_property
    def _calls(self) -> dict[ast.AST | None, list[tuple[Module, ast.Call]]]:
        found: dict[ast.AST | None, list[tuple[Module, ast.Call]]] = defaultdict(list)
        for module in self.project:
            for call in module.nodes(ast.Call):
                if isinstance(target := self.project.resolve(module, call.func), Definition):
                    found[target.node].append((module, call))
        return found

    def _attribute(self, owner: Value, name: str) -> set[_Found]:
        if name == "unwrapped":
            inner = Origin.FOREIGN if owner is Origin.CURRENT else owner
            return {Origin.BARE if self.is_old(owner) else inner}
        if name == "env" and self.is_wrapper(owner):
            return {Origin.WRAPPED if self.is_old(owner) else Origin.CURRENT}
        if isinstance(owner, Origin):
            return {Origin.FOREIGN if owner is Origin.FOREIGN else Origin.UNKNOWN}
        stored = self._stored(owner, name)
        return {x for module, each in stored for x in self._values(module, each)} or {
            Origin.UNKNOWN
        }

    def _stored(self, cls: Definition, name: str) -> list[tuple[Module, ast.expr]]:
        found: list[tuple[Module, ast.expr]] = []
        for each in filter(is_class, (*self.project.lineage(cls), *self.project.subclasses(cls))):
            module = each.module
            named = (x for home, x in self.project.attributes(name) if home is module)
            own = [x for x in named if _is_own(x) and each.node in module.ancestors(x)]
            values = [*filter(None, map(module.assigned, own)), *self._put_into(module, own)]
            found += [(module, value) for value in values]
        return found

    def made_bare(self, module: Module, call: ast.Call) -> Definition | None:
        """The project's class, if this is a `gym.make` that put no wrapper around it."""
        if not (self.project.qualified(module, call.func) == "gym.make" and call.args):
            return None
        given = module.value(call.args[0]) if isinstance(call.args[0], ast.Name) else call.args[0]
        return self._unlimited.get(given.value) if isinstance(given, ast.Constant) else None

    @cached_property
    def _unlimited(self) -> dict[object, Definition]:
        """The old classes that are registered without a time limit, by id."""
        found: dict[object, Definition] = {}
        for module in (each for each in self.project if each.mentions("register")):
            for call in module.nodes(ast.Call):
                name = self.project.qualified(module, call.func) or ""
                if not (name.startswith("gym.") and name.endswith(".register")):
                    continue
                given, point = argument(call, "id", 0), argument(call, "entry_point", 1)
                last = point and ast.unparse(point).strip("'").replace(":", ".").rpartition(".")[2]
                named = [cls for cls in self.old if cls.name == last]
                is_limited = {"max_episode_steps", None} & {each.arg for each in call.keywords}
                if isinstance(given, ast.Constant) and len(named) == 1 and not is_limited:
                    found[given.value] = named[0]
        return found

    def _result(self, module: Module, call: ast.Call) -> Iterator[_Found]:
        if bare := self.made_bare(module, call):
            yield bare
            return
        targets: list[Target | None] = [self.project.resolve(module, call.func)]
        if targets == [None] and isinstance(call.func, ast.Attribute):
            owners = self.receivers(module, call.func)
            if call.func.attr in _GIVE_THEIR_ITEMS:
                yield from self._values(module, call.func.value)
                return
            own = [owner for owner in owners if isinstance(owner, Definition)]
            targets = [self.project.method(each, call.func.attr) for each in own] or targets
        for target in targets:
            match target:
                case External(name) if name.startswith(_HOLD_THEIR_ARGUMENTS):
                    yield from (
                        x for each in all_arguments(call) for x in self._values(module, each)
                    )
                case External(name):
                    yield from (self._from_library(name), call)
                case Definition(_, ast.ClassDef()):
                    yield target
                case Definition(home, ast.FunctionDef() as function):
                    results = filter(None, (each.value for each in returns(home, function)))
                    yield from (x for each in results for x in self._values(home, each))
                case _:
                    yield from (Origin.UNKNOWN, call)


def _is_own(node: ast.Attribute) -> bool:
    return getattr(node.value, "id", "") == "self"


def _is_own_store(node: ast.Attribute) -> bool:
    return _is_own(node) and isinstance(node.ctx, ast.Store)
