"""Follows an expression back through the project to a recipe for its value."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from tfmigrate_rl.verify.finding import command_lines, library_values, recipes
from tfmigrate_rl.verify.finding.recipes import NotInSource, Recipe
from tfmigrate_rl.verify.reading.code import FRAMEWORKS, Definition, dotted, last_name, words
from tfmigrate_rl.verify.reading.scopes import LOOPS, Library, Place, Scopes, method, position
from tfmigrate_rl.verify.reading.signatures import defaults, parameters

MAX_DEPTH, MAX_STEPS, MAX_CALLERS = 40, 4000, 3
MUTATORS = frozenset({"append", "extend", "insert", "update", "pop", "setdefault", "add"})


@dataclass(frozen=True)
class Frame:
    """One call of a function: what it was passed, and the frames in which that is read."""

    function: ast.AST
    passed: Mapping[str, Place]
    outer: tuple[Frame, ...] = ()
    spread: list[Place] = field(default_factory=list)
    """What follows `*` or `**` in the call."""


Frames = tuple[Frame, ...]


class Origins:
    def __init__(self, scopes: Scopes, can_import: Callable[[str], bool]) -> None:
        self._scopes = scopes
        self._can_import = can_import
        self._depth = self._steps = 0
        self._is_fixed = True

    def argument(self, frame: Frame, name: str) -> tuple[Recipe | None, bool]:
        """What a call passes for a parameter, if known, and whether it can be nothing else."""
        self._steps, self._is_fixed = 0, True
        try:
            found = self._passed(frame, name)
        except NotInSource:
            return None, False
        if found is not None and "guess" in found:
            return None, False
        return found, self._is_fixed

    def frames(self, function: Place, calls: Iterable[Place], depth: int = 3) -> list[Frame]:
        """A frame for each call, and for each way of reaching that call."""
        found = []
        for call in calls:
            caller = Place(call.path, self._scopes.body_of(call.node))
            outer = self.frames(caller, self._calls(caller), depth - 1) if depth else []
            found += [_frame(function.node, call, (each,)) for each in outer]
            found += [] if outer else [_frame(function.node, call, ())]
        return found

    def _calls(self, function: Place) -> list[Place]:
        node, owner = function.node, self._scopes.parent(function.node)
        if not isinstance(node, ast.FunctionDef):
            return []
        is_constructor = node.name == "__init__" and isinstance(owner, ast.ClassDef)
        called = Place(function.path, owner) if owner and is_constructor else function
        return self._scopes.calls(called)[: MAX_CALLERS + 1]

    def _passed(self, frame: Frame, name: str) -> Recipe | None:
        if name in frame.passed:
            return self._value(frame.passed[name], frame.outer)
        for place in frame.spread:
            items = recipes.items_of(self._value(place, frame.outer))
            if name in items:
                return items[name]
        return None

    def _value(self, place: Place, frames: Frames) -> Recipe:
        self._steps += 1
        if self._depth > MAX_DEPTH or self._steps > MAX_STEPS:
            raise NotInSource
        self._depth += 1
        try:
            return self._evaluate(place.path, place.node, frames)
        finally:
            self._depth -= 1

    def _or_guess(self, name: str, place: Place | None, frames: Frames) -> Recipe:
        try:
            return self._value(place, frames) if place else {"guess": name}
        except NotInSource:
            return {"guess": name}

    def _evaluate(self, path: str, node: ast.AST, frames: Frames) -> Recipe:
        def part(inner: ast.AST) -> Recipe:
            return self._value(Place(path, inner), frames)

        match node:
            case ast.Constant(value):
                return recipes.constant(value)
            case ast.List(parts) | ast.Tuple(parts):
                kind = list if isinstance(node, ast.List) else tuple
                return recipes.sequence(kind, [part(each) for each in parts])
            case ast.Dict(keys, values) if all(isinstance(key, ast.Constant) for key in keys):
                names = [vars(key)["value"] for key in keys]
                pairs = zip(names, values, strict=True)
                items = {k: self._or_guess(str(k), Place(path, x), frames) for k, x in pairs}
                if all(isinstance(name, str) for name in names) or all(
                    map(recipes.is_constant, items.values())
                ):
                    return recipes.mapping(items)
            case ast.UnaryOp(ast.USub(), operand):
                return recipes.arithmetic(ast.Mult(), {"value": -1}, part(operand))
            case ast.BinOp(left, kind_, right):
                return recipes.arithmetic(kind_, part(left), part(right))
            case ast.IfExp(_, chosen, _):
                self._is_fixed = False
                return part(chosen)
            case ast.Subscript(owner, key):
                return recipes.element(part(owner), part(key))
            case ast.Name():
                return self._name(path, node, frames)
            case ast.Attribute():
                return self._attribute(path, node, frames)
            case ast.Call():
                return self._call(path, node, frames)
        raise NotInSource

    def _name(self, path: str, node: ast.Name, frames: Frames) -> Recipe:
        found = self._scopes.home(path, node)
        if found is None:
            raise NotInSource
        home, name = found
        bindings = self._scopes.bindings(home.node, name)
        if isinstance(bindings[-1], ast.alias):
            return self._meant(self._scopes.meaning(path, node), frames)
        is_local = home.node is self._scopes.body_of(node)
        return self._variable(home, name, node if is_local else None, frames)

    def _meant(self, meaning: Place | Library | None, frames: Frames) -> Recipe:
        if isinstance(meaning, Library):
            return library_values.named(meaning.name)
        if meaning is None:
            raise NotInSource
        if isinstance(meaning.node, ast.Module):
            return self._importable(meaning.path, "")
        name = getattr(meaning.node, "id", None) or getattr(meaning.node, "name", "")
        home = Place(meaning.path, self._scopes.body_of(meaning.node))
        return self._variable(home, name, None, frames)

    def _variable(self, home: Place, name: str, use: ast.AST | None, frames: Frames) -> Recipe:
        """Its value where it is used or, with no `use`, once its function or module has run."""
        scopes = self._scopes
        bindings = scopes.bindings(home.node, name)
        holders = set(scopes.around(use)) if use else set()
        earlier = [
            each
            for each in bindings
            if use is None or (position(each) < position(use) and not self._sets(each, holders))
        ]
        loops = {loop for loop in holders if isinstance(loop, LOOPS)}
        if not earlier or any(loops & set(scopes.around(x)) for x in bindings[len(earlier) :]):
            raise NotInSource
        if (
            len(earlier) > 1
            and scopes.parent(scopes.parent(earlier[-1]) or home.node) is not home.node
        ):
            self._is_fixed = False
        found = self._bound(Place(home.path, earlier[-1]), frames)
        for mention in scopes.mentions(name):
            is_own = (
                isinstance(mention.node, ast.Name) and scopes.body_of(mention.node) is home.node
            )
            is_later = position(mention.node) > position(earlier[-1])
            if is_own and is_later and (use is None or position(mention.node) < position(use)):
                found = self._altered(found, mention, frames)
        return found

    def _sets(self, binding: ast.AST, holders: set[ast.AST]) -> bool:
        """Whether it is the target of the assignment whose value is being read."""
        around = self._scopes.around(binding)
        return any(isinstance(x, ast.Assign | ast.AnnAssign) and x in holders for x in around)

    def _altered(self, found: Recipe, mention: Place, frames: Frames) -> Recipe:
        """After `config.rate = 1` or `config["rate"] = 1`."""
        target = self._scopes.parent(mention.node)
        if isinstance(target, ast.Attribute) and target.attr in MUTATORS and "make" not in found:
            raise NotInSource
        if not isinstance(target, ast.Attribute | ast.Subscript) or isinstance(
            target.ctx, ast.Load
        ):
            return found
        self._is_fixed = False
        if isinstance(target, ast.Attribute):
            key = target.attr
        else:
            key = recipes.value_of(self._value(Place(mention.path, target.slice), frames))
        try:
            value = self._bound(Place(mention.path, target), frames)
        except NotInSource:
            value = {"guess": str(key)}
        if isinstance(target, ast.Subscript):
            return recipes.mapping(recipes.items_of(found) | {key: value})
        return found | {"fields": found.get("fields", {}) | {key: value}}

    def _bound(self, binding: Place, frames: Frames) -> Recipe:
        path, node, parent = binding.path, binding.node, self._scopes.parent(binding.node)
        if isinstance(node, ast.arg):
            return self._parameter(path, node, frames)
        if isinstance(node, Definition):
            return self._definition(binding)
        match parent:
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                return self._value(Place(path, value), frames)
            case ast.withitem(value):
                return self._value(Place(path, value), frames)
            case ast.Tuple(targets) if not any(isinstance(x, ast.Starred) for x in targets):
                index = [*map(id, targets)].index(id(node))
                given = getattr(self._scopes.parent(parent), "value", None)
                if isinstance(given, ast.Tuple) and len(given.elts) == len(targets):
                    return self._value(Place(path, given.elts[index]), frames)
                return recipes.element(self._bound(Place(path, parent), frames), {"value": index})
        raise NotInSource

    def _parameter(self, path: str, node: ast.arg, frames: Frames) -> Recipe:
        function = self._scopes.body_of(node)
        frame = next((frame for frame in frames if frame.function is function), None)
        if frame is None:
            place = Place(path, function)
            callers = self.frames(place, self._calls(place), depth=0)
            self._is_fixed &= len(callers) == 1
            frame = callers[0] if callers else Frame(function, {})
        if node.arg in ("self", "cls"):
            raise NotInSource
        found = self._passed(frame, node.arg)
        default = defaults(function).get(node.arg)
        if found is None and default is None:
            raise NotInSource
        return found or self._value(Place(path, default or node), ())

    def _definition(self, place: Place) -> Recipe:
        node = place.node
        assert isinstance(node, Definition)
        if isinstance(node, ast.ClassDef) and not self._can_import(place.path):
            return self._settings(place, ())
        if not isinstance(self._scopes.body_of(node), ast.Module):
            raise NotInSource
        return self._importable(place.path, node.name)

    def _importable(self, path: str, name: str) -> Recipe:
        if not self._can_import(path):
            raise NotInSource
        return {"definition": [path, name]}

    def _settings(self, owner: Place, frames: Frames) -> Recipe:
        """The fields of a class that only holds settings, without importing its script."""
        body = vars(owner.node)["body"]
        constructor = method(owner.node, "__init__")
        if any(isinstance(node, ast.FunctionDef) and node is not constructor for node in body):
            raise NotInSource
        fields: dict[str, Recipe] = {}
        for node in ast.walk(owner.node):
            is_field = dotted(node).startswith("self.") or self._scopes.body_of(node) is owner.node
            if is_field and isinstance(getattr(node, "ctx", None), ast.Store):
                name, frame = last_name(node), frames[:1]
                try:
                    given = self._passed(frame[0], name) if frame and not constructor else None
                    fields[name] = given or self._bound(Place(owner.path, node), frames)
                except NotInSource:
                    fields[name] = {"guess": name}
        return {"fields": fields}

    def _attribute(self, path: str, node: ast.Attribute, frames: Frames) -> Recipe:
        if dotted(node).endswith("flags.FLAGS"):
            return self._options(command_lines.flags(self._scopes, path))
        if dotted(node.value) == "self":
            return self._field(path, node, frames)
        if meaning := self._scopes.meaning(path, node):
            return self._meant(meaning, frames)
        owner = self._scopes.meaning(path, node.value)
        if isinstance(owner, Place) and self._scopes.bindings(owner.node, node.attr):
            return self._variable(owner, node.attr, None, ())
        return recipes.attribute(self._value(Place(path, node.value), frames), node.attr)

    def _field(self, path: str, node: ast.Attribute, frames: Frames) -> Recipe:
        scopes = self._scopes
        owner = scopes.body_of(scopes.body_of(node))
        stores = [
            place
            for place in scopes.mentions(node.attr)
            if isinstance(vars(place.node)["ctx"], ast.Store)
            and dotted(place.node) == dotted(node)
            and scopes.body_of(scopes.body_of(place.node)) is owner
        ]
        if not stores:
            return self._variable(Place(path, owner), node.attr, None, ())
        self._is_fixed &= len(stores) == 1
        # One that is also set from something unknown is state, and its first value says little.
        values = [self._bound(store, frames) for store in stores]
        return next((value for value in values if value != {"value": None}), values[0])

    def _options(self, found: Iterable[tuple[str, Place | None]]) -> Recipe:
        self._is_fixed = False
        return {"fields": {name: self._or_guess(name, place, ()) for name, place in found}}

    def _call(self, path: str, node: ast.Call, frames: Frames) -> Recipe:
        if last_name(node.func) in ("parse_args", "parse_known_args"):
            meaning = self._scopes.meaning(path, node.func)
            if not isinstance(meaning, Place):
                options = self._options(command_lines.parsed(self._scopes, path))
                if last_name(node.func) == "parse_args":
                    return options
                return recipes.sequence(tuple, [options, {"value": []}])
        meaning = self._scopes.meaning(path, node.func)
        if isinstance(meaning, Place):
            return self._result(meaning, Place(path, node), frames)
        if any(keyword.arg is None for keyword in node.keywords):
            raise NotInSource
        name = meaning.name if meaning else dotted(node.func)
        if name.endswith("Session"):
            return library_values.called(name, [], {})
        given = [self._value(Place(path, each), frames) for each in node.args]
        named = {
            k.arg: self._or_guess(k.arg, Place(path, k.value), frames)
            for k in node.keywords
            if k.arg
        }
        return library_values.called(name, given, named) | self._label(name, path, node)

    def _label(self, name: str, path: str, node: ast.AST) -> Recipe:
        """Tells apart two objects that are made alike."""
        return {"at": [path, *position(node)]} if name.endswith(".make") else {}

    def _result(self, callee: Place, call: Place, frames: Frames) -> Recipe:
        node = callee.node
        if not isinstance(node, Definition):
            raise NotInSource
        function = method(node, "__init__") if isinstance(node, ast.ClassDef) else node
        frame = _frame(function or node, call, frames)
        if isinstance(node, ast.FunctionDef):
            returns = [x for x in ast.walk(node) if isinstance(x, ast.Return)]
            own = [x.value for x in returns if x.value and self._scopes.body_of(x) is node]
            try:
                if len(own) == 1:
                    return self._value(Place(callee.path, own[0]), (frame,))
            except NotInSource:
                pass
            # Whatever else a function does may be work, or may build part of a graph.
            if self._uses_framework(callee) or any(isinstance(x, LOOPS) for x in ast.walk(node)):
                raise NotInSource
        elif not self._can_import(callee.path):
            return self._settings(callee, (frame,))
        if function is None and vars(call.node)["args"] and not parameters(node):
            raise NotInSource
        optional = defaults(frame.function)
        arguments = []
        for name in dict.fromkeys([*parameters(frame.function), *frame.passed]):
            try:
                found = self._passed(frame, name)
            except NotInSource:
                found = None
            if found is not None or name not in optional:
                arguments.append([name, found or {"guess": name}])
        made = {"make": self._definition(callee), "arguments": arguments}
        return made | {"at": [call.path, *position(call.node)]}

    def _uses_framework(self, function: Place) -> bool:
        code = self._scopes.code
        packages = code.packages(code.closure([function.path]))
        own = {name for path in code.closure([function.path]) for name in code.definitions(path)}
        reach = words(function.node) - {vars(function.node)["name"]}
        return not FRAMEWORKS.isdisjoint(packages) and not reach.isdisjoint(
            {"tf", *own, *FRAMEWORKS}
        )


def _frame(function: ast.AST, call: Place, outer: Frames) -> Frame:
    node = call.node
    assert isinstance(node, ast.Call)
    stars = [place for place, each in enumerate(node.args) if isinstance(each, ast.Starred)]
    pairs = [*zip(parameters(function), node.args[: min(stars, default=None)], strict=False)]
    pairs += [(keyword.arg, keyword.value) for keyword in node.keywords if keyword.arg]
    spread = [node.args[i] for i in stars] + [k.value for k in node.keywords if not k.arg]
    passed = {name: Place(call.path, value) for name, value in pairs}
    return Frame(function, passed, outer, [Place(call.path, each) for each in spread])
