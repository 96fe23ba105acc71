"""Reading and writing names, attributes and items, and noting where graph values are used."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfmigrate_rl.analysis.module import Comprehension, Module
from tfmigrate_rl.analysis.names import Definition, External, Package
from tfmigrate_rl.codemods.sessions import refusals
from tfmigrate_rl.codemods.sessions.flow import values as v
from tfmigrate_rl.codemods.sessions.flow.records import Effect, Frame, Record
from tfmigrate_rl.codemods.sessions.flow.state import Arguments, Skip, State
from tfmigrate_rl.codemods.sessions.flow.values import PLAIN, UNKNOWN, Kind, Role, Value

METADATA = ("shape", "dtype", "get_shape", "name", "_shape_as_list")
_VARIABLE_LISTS = ("variables", "weights", "trainable_variables", "trainable_weights")
_WEIGHTS = ("kernel", "bias", "gamma", "beta", "embeddings", "moving_mean", "moving_variance")
_LAYERS = (Role.LAYER, Role.RANDOM_LAYER, Role.NORMALIZATION)


def lineage(cls: v.Class) -> list[v.Class]:
    found = [cls]
    for base in cls.bases:
        for option in v.options(base):
            if isinstance(option, v.Class):
                above = lineage(option)
                found = [each for each in found if each not in above] + above
    return found


def decorators(function: v.Function) -> list[str]:
    nodes = getattr(function.node, "decorator_list", ())
    return [ast.unparse(getattr(node, "func", node)).rpartition(".")[2] for node in nodes]


def is_property(function: v.Function) -> bool:
    named = any("property" in name or name == "define_scope" for name in decorators(function))
    return named and len(function.node.args.args) == 1


class Access(State):
    modules: dict[Module, Frame]

    def load_module(self, module: Module) -> Frame:
        if module not in self.modules:
            frame = self.modules[module] = Frame(module, module.tree, None, is_owner=True)
            self.flow.owners.append(frame)
            # An import happens once, whichever branch or statement comes to it first.
            saved = self._branching, self.turns, self.dependencies
            self._branching, self.turns, self.dependencies = 0, (), []
            try:
                self.run_body(frame)
            finally:
                self._branching, self.turns, self.dependencies = saved
        return self.modules[module]

    # Names

    def cell(self, node: ast.Name | ast.stmt, name: str) -> tuple[Frame, str] | None:
        """The frame that holds a name, and its key there."""
        space = self.module.namespace(node).owner_of(name)
        if space is None:
            return None
        is_inner = isinstance(space.node, Comprehension)
        key = f"{name}@{id(space)}" if is_inner else name
        frame: Frame | None = self.frame
        while frame and not (key in frame.names if is_inner else frame.node is space.node):
            frame = frame.closure
        return frame or self.frame, key

    def load_name(self, node: ast.Name) -> Value:
        place = self.cell(node, node.id)
        value = place[0].names.get(place[1]) if place else None
        if place:
            self.record.loads.add(place)
        if value is not None and value is not UNKNOWN and value is not PLAIN:
            return self.unleaked(node, value)
        match self.project.resolve(self.module, node):
            case External(dotted) if dotted != "None":
                return v.Foreign(dotted)
            case Package(location):
                return v.Imported(location)
            case Definition(module, _) if place is None:
                return self.load_module(module).names.get(node.id, UNKNOWN)
        return value or UNKNOWN

    def imported(self, location: v.Imported, name: str) -> Value:
        path = self.project.imports.file(location.location)
        if path and path.stem == "tf2_support":
            return v.Foreign(f"tf2_support.{name}")
        module = self.project.modules.get(path) if path else None
        value = self.load_module(module).names.get(name) if module else None
        if value is not None:
            return value
        match self.project.names.member(Package(location.location), name):
            case External(dotted):
                return v.Foreign(dotted)
            case Package(inner):
                return v.Imported(inner)
            case Definition(home, _):
                return self.load_module(home).names.get(name, UNKNOWN)
        return UNKNOWN

    # Attributes

    def attribute(self, node: ast.expr, base: Value, name: str) -> Value:
        found = (self._attribute(node, option, name) for option in v.present(base))
        return self.unleaked(node, v.join(found))

    def _attribute(self, node: ast.expr, base: Value, name: str) -> Value | None:
        match base:
            case v.Foreign(dotted):
                return v.Foreign(f"{dotted}.{name}")
            case v.Imported():
                return self.imported(base, name)
            case v.Instance():
                self.record.loads.add((base, name))
                if name in base.attrs:
                    return base.attrs[name]
                return self._member(node, base, lineage(base.cls), name)
            case v.Super(cls, receiver):
                actual = lineage(receiver.cls if isinstance(receiver, v.Instance) else cls)
                later = actual[actual.index(cls) + 1 :] if cls in actual else []
                return self._member(node, receiver, later, name)
            case v.Class():
                return self._member(node, base, lineage(base), name)
            case v.Items() if name in base.fields:
                return base.items[base.fields.index(name)]
            case v.Container():
                return v.Method(base, name)
            case v.Tensor() | v.Input() | v.Handle() | v.Thing():
                return self._of_tensorflow(node, base, name)
        return UNKNOWN if base is UNKNOWN else PLAIN

    def _member(self, node: ast.expr, base: Value, classes: list[v.Class], name: str) -> Value:
        found = next((cls.attrs[name] for cls in classes if name in cls.attrs), None)
        if found is None:
            is_layer = isinstance(base, v.Instance) and self.is_layer(base)
            return v.Items(rest=v.VARIABLE) if is_layer and name in _VARIABLE_LISTS else UNKNOWN
        if not isinstance(found, v.Function) or "staticmethod" in decorators(found):
            return found
        if "classmethod" in decorators(found):
            return v.Bound(found, (base.cls if isinstance(base, v.Instance) else base,))
        if not isinstance(base, v.Instance):
            return found
        if not is_property(found):
            return v.Bound(found, (base,))
        result = self.call(found, Arguments(node, [base]))
        if "property" not in decorators(found):  # it keeps its first result
            if v.tensors(result):
                self.make_owners(node, [Frame(found.module, found.node, None, False)])
            self.set_attribute(base, name, result)
        return result

    def _of_tensorflow(self, node: ast.expr, base: Value, name: str) -> Value:
        parent = self.module.parent(node)
        if isinstance(parent, ast.Call) and parent.func is node:
            return v.Method(base, name)
        if name in (*METADATA, "trainable", "device", "state_size", "output_size"):
            return PLAIN
        if isinstance(base, v.Tensor):
            return self.tensor(node, Kind.GROUP if name == "op" else Kind.PURE, [base])
        if not isinstance(base, v.Thing):
            self.become_graph(node)
        if base.role is Role.VARIABLE and name == "initializer":
            self.flow.roles[node] = self.module, Role.INITIALIZER
            return self.tensor(node, Kind.UPDATE, [base])
        if base.role is Role.RESTARTABLE and name == "initializer":
            return v.Thing(Role.RESTART, self.record, [base])
        if base.role is Role.SESSION and name in ("graph", "graph_def"):
            return v.Thing(Role.GRAPH)
        if base.role in (Role.SESSION, Role.GRAPH):
            self.refuse(node, refusals.ESCAPES, f"`.{name}` of the session or graph is used")
        if base.role in _LAYERS:
            if name in _VARIABLE_LISTS:
                self.affect(Effect.LISTS)
                return v.Items(rest=v.VARIABLE)
            if name in ("losses", "updates"):
                self.refuse(node, refusals.UNSUPPORTED, f"a layer's `{name}` belong to one graph")
            if name in ("input", "inputs", "output", "outputs"):
                return v.Thing(Role.KERAS_INPUT)
            self.affect(Effect.LISTS)
            return v.VARIABLE if name in _WEIGHTS else v.Items(rest=base) if name == "layers" else base
        return base if base.role in (Role.CONFIG, Role.KERAS_INPUT) else PLAIN

    def is_layer(self, instance: v.Instance) -> bool:
        return self.project.is_keras_layer(Definition(instance.cls.module, instance.cls.node))

    def set_attribute(self, base: Value, name: str, value: Value) -> None:
        owners = [each for each in v.options(base) if isinstance(each, v.Instance | v.Class)]
        for owner in owners:
            kept = value if len(owners) == 1 else v.join([owner.attrs.get(name), value])
            self.put(owner.attrs, name, kept)
            self.record.stores.add((owner, name))
            if isinstance(owner, v.Instance):
                owner.history.append((self.tick(), name, kept))

    # Items

    def item(self, node: ast.Subscript, base: Value, index: Value) -> Value:
        return v.join(self._item(node, option, index) for option in v.present(base))

    def _item(self, node: ast.Subscript, base: Value, index: Value) -> Value | None:
        if isinstance(base, v.Container):
            self.record.loads.add(base)
        match base, index:
            case v.Items(), v.Const(int(number)) if 0 <= number < len(base.items):
                return base.items[number]
            case v.Items(rest=None), v.Const(int(number)) if -len(base.items) <= number < 0:
                return base.items[number]
            case v.Items(rest=None), v.Const(slice() as part):
                return v.Items(base.items[part], writers=[*base.writers, self.record])
            case v.Items(), _ if isinstance(node.slice, ast.Slice):
                return v.Items(rest=self.element(node, base), writers=[*base.writers, self.record])
            case v.Items(), _:
                return self.element(node, base)
            case v.Table(), _:
                return self.lookup(node.slice, base, index)
            case v.Tensor() | v.Input() | v.Handle() | v.Thing(role=Role.VARIABLE), _:
                return self.tensor(node, Kind.PURE, [base, index])
            case v.Thing(), _:
                return base
        return UNKNOWN if base is UNKNOWN else PLAIN

    def lookup(self, site: ast.expr, table: v.Table, key: Value) -> Value:
        if v.sources(key):
            self.flow.lookups.append((self.module, site, table, key))
        exact = isinstance(key, v.Const | v.Input)
        found = [
            entry.value
            for entry in table.entries
            if not exact or entry.key == key or not isinstance(entry.key, v.Const | v.Input)
        ]
        return v.join([*found, UNKNOWN if table.open else None])

    def element(self, node: ast.AST, iterable: Value) -> Value:
        """What any turn of a loop over `iterable` may get."""
        return v.join(each for option in v.present(iterable) for each in self._all(node, option))

    def _all(self, node: ast.AST, iterable: Value) -> Iterator[Value | None]:
        if isinstance(iterable, v.Container):
            self.record.loads.add(iterable)
        match iterable:
            case v.Items():
                yield from (*iterable.items, iterable.rest)
            case v.Table():
                yield from (entry.key for entry in iterable.entries)
            case v.Tensor() | v.Input() | v.Handle():
                yield self.tensor(node, Kind.PURE, [iterable])
            case _:
                yield UNKNOWN if iterable is UNKNOWN else PLAIN

    # Uses of graph values

    def unleaked(self, node: ast.AST, value: Value) -> Value:
        leaks = [each for each in v.options(value) if isinstance(each, v.Leak)]
        for leak in leaks:
            if leak.record is self.record or (leak.record.is_outside and self.record.is_outside):
                continue
            known = len(self.decisions.owners)
            self.decisions.owners.update(frame.node for frame in leak.builders)
            if len(self.decisions.owners) > known:
                raise Skip
            self.refuse(node, refusals.TANGLED, "this tensor is stored by code that TensorFlow calls")
        if not leaks:
            return value
        return v.join(each.value if isinstance(each, v.Leak) else each for each in v.options(value))

    def opened(self, node: ast.expr, value: Value) -> Value:
        """What a graph statement gets from the expression `node`, which is noted as its input."""
        found = v.sources(value)
        if not found:
            return value
        record = self.record
        self.link(*(s.record.module if isinstance(s, v.Handle) else s.module for s in found))
        if not record.is_graph:
            handles = [each for each in v.options(value) if isinstance(each, v.Handle)]
            self.flow.mentions[node] += handles
            record.mentions += handles
            if len(handles) < len(found):
                self.flow.values[node] = value
            return value
        if not self.in_statement:
            self.become_graph(node)
        if isinstance(value, v.Container) or any(isinstance(o, v.Container) for o in v.options(value)):
            return self._opened_container(node, value)
        record.reads[node] = v.join([record.reads.get(node), value])
        return v.mapped(value, self.use)

    def _opened_container(self, node: ast.expr, value: Value) -> Value:
        found = v.sources(value)
        if all(isinstance(each, v.Input) for each in found):
            self.record.reads[node] = value
            if isinstance(member := found[0], v.Input) and is_family(value):
                whole = family_of(member)
                self.record.reads[node] = whole
                return v.mapped(value, lambda leaf: self.use(whole if leaf in found else leaf))
            return v.mapped(value, self.use)
        self.move_writers(node, value)
        raise Skip

    def move_writers(self, node: ast.AST, value: Value) -> None:
        """The statements that fill these containers must become graph statements."""
        containers = [each for each in v.walk(value) if isinstance(each, v.Container)]
        writers = [writer for container in containers for writer in container.writers]
        looped = [w for w in writers if w.frame is self.record.frame and self._loop_of_inputs(w)]
        if looped:
            return
        fresh = {w.statement for w in writers if not w.is_header} - self.decisions.graph
        if not fresh:
            self.refuse(node, refusals.TANGLED, "this collection of graph values is not followed")
        self.decisions.graph |= fresh

    def _loop_of_inputs(self, writer: Record) -> bool:
        loops = [n for n in writer.module.ancestors(writer.statement) if isinstance(n, ast.For)]
        if loops and any(loops[0] in i.module.ancestors(i.call) for i in self.flow.inputs):
            self.flow.separations[loops[0]] = writer.module
            return True
        return False

    def use(self, source: Value) -> Value:
        record = self.record

        def stand_in(leaf: Value) -> Value:
            if isinstance(leaf, v.Thing) and v.tensors(leaf):
                copy = self.once((leaf, record), lambda: v.Thing(leaf.role, leaf.record))
                copy.parts = [stand_in(part) for part in leaf.parts]
                return copy
            if not isinstance(leaf, v.Tensor | v.Input):
                return leaf
            kind = Kind.GROUP if getattr(leaf, "kind", None) in v.VALUELESS else Kind.PURE
            made = self.once((leaf, source, record), lambda: v.Tensor(kind, record))
            made.source = source if isinstance(source, v.Source) else None
            made.inputs = {leaf: None} if isinstance(leaf, v.Tensor) else {}
            return made

        return v.mapped(source.value, stand_in) if isinstance(source, v.Handle) else stand_in(source)


def is_family(value: Value) -> bool:
    """Whether it is a collection of placeholders that a loop makes."""
    if isinstance(value, v.Items):
        return not value.items and isinstance(value.rest, v.Input)
    entries = value.entries if isinstance(value, v.Table) else []
    return len({e.value for e in entries}) == 1 and not isinstance(entries[0].key, v.Const)


def family_of(member: v.Input) -> v.Input:
    if member.whole is None:
        member.whole = v.Input(member.module, member.call, member.made, member=member)
    return member.whole
