"""A function that makes variables becomes a layer class: its weights, and its `call`."""

import ast
import dataclasses
import functools
from collections import defaultdict

from tfmigrate_rl.analysis.arguments import defaults, positional
from tfmigrate_rl.rules.plain.graph import Part, Tensor, Yield
from tfmigrate_rl.rules.plain.reading import is_alive, is_erased
from tfmigrate_rl.rules.plain.trace import AppliesPart, Call, Does, Kind, Visit
from tfmigrate_rl.rules.plain.values import Constant, Instance, holds
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.names import camel, scope_words, stem
from tfmigrate_rl.rules.plain.write.routes import Place
from tfmigrate_rl.rules.plain.write.runs import Runs

_VAGUE = ("net", "model", "graph", "layers", "layer", "build", "forward", "call")


class Parts(Runs):
    @functools.cached_property
    def _calls(self) -> dict[ast.AST, list[Call]]:
        found = defaultdict(list)
        for call in (each for trace in self.traces for each in trace.calls):
            found[call.node].append(call)
        return found

    def calls_of(self, function: ast.AST) -> list[Call]:
        return self._calls.get(function, [])

    def class_name(self, frame: Call) -> str:
        node = frame.node
        own, cls = stem(getattr(node, "name", "")), frame.module.method_class(node)
        scopes = {tuple(scope_words(x.part.scope, type(x.part.scope)())[-1:]) for x in self.calls_of(node) if x.part}
        scope = camel("".join(scopes.pop())) if len(scopes) == 1 else ""
        owner = getattr(cls, "name", "")
        word = "Network" if own in ("net", "graph", "build", "layers", "forward", "call") or len(own) < 3 else camel(own)
        wishes = [camel(own).upper() if own in ("mlp", "cnn", "rnn") else camel(own)] * (own not in _VAGUE and len(own) > 2)
        wishes += [(scope if scope.endswith(("Net", "Network")) else f"{scope}{word}") * bool(scope and scope != word), f"{owner}{word}" * (bool(owner) and len(own) > 2), f"{camel(own)}Layer" * (len(own) == 2), word * (len(own) > 2), f"{camel(own)}Network"]
        return self.names.get(frame.module.tree, node, wishes)

    def is_layer(self, function: ast.AST) -> bool:
        """A Keras layer would not list plain variables, and a `tf.Module` no Keras weights."""
        parts = (each.part for each in self.calls_of(function) if each.part)
        return function in self.known.lazy or any(x.is_keras or x.part is not part for part in parts for x in part.variables)

    def parameters_of(self, frame: Call) -> list[str]:
        assert isinstance(frame.node, ast.FunctionDef)
        accepted = frame.node.args
        if accepted.vararg or accepted.kwarg:
            raise frame.visits[0].refuse("a function that makes layers takes `*args` or `**kwargs`", frame.node)
        return [each.arg for each in (*positional(accepted), *accepted.kwonlyargs)][frame.is_bound :]

    def inputs_of(self, function: ast.AST) -> list[str]:
        """The parameters of `call`: the tensors, and what differs between calls of one network."""
        calls = self.calls_of(function)
        found = {name for each in calls for name in each.parameters}
        for call in (each for each in calls if each.is_reuse and each.part):
            assert call.part
            first = call.part.call.arguments
            found |= {name for name, value in call.arguments.items() if value != first[name] and not is_erased(value)}
        return [x for x in self.parameters_of(calls[0]) if x in found]

    def constructor_parameters(self, frame: Call) -> list[str]:
        used = self.known.used[frame.node]
        own = [x for x in self.parameters_of(frame) if x in used]
        if any(x in self.inputs_of(frame.node) for x in own) and frame.kind is Kind.NETWORK:
            raise frame.visits[0].refuse("a network's weights depend on an argument that differs between its calls", frame.node)
        return own

    def construct_part(self, visit: Visit, node: ast.Call, frame: Call) -> str:
        given, place = self.given(node, frame), Place(visit)
        assert isinstance(frame.node, ast.FunctionDef)
        arguments, usual, is_in_order = [], defaults(frame.node.args), True
        own = self.constructor_parameters(frame)
        for name in [*(x for x in own if x not in usual), *self.known.outside[frame.node], *(x for x in own if x in usual)]:
            if name in self.known.outside[frame.node]:
                value = self._outside_argument(visit, node, frame, name)
            else:
                value = self.render(visit, given[name], place) if name in given else None
            is_keyword = any(each.arg == name for each in node.keywords) or name in usual and not is_in_order
            is_in_order &= value is not None and not is_keyword
            if value is not None:
                arguments.append(value if is_in_order else f"{name}={value}")
        for name, value in given.items():
            if name not in (*own, *self.inputs_of(frame.node)) and not visit.calls_out.isdisjoint(ast.walk(value)):
                raise visit.refuse("an argument that is no longer needed has an effect", value)
        return f"{self._class_from(visit, node, frame)}({', '.join(arguments)})"

    def _class_from(self, visit: Visit, node: ast.Call, frame: Call) -> str:
        name = self.class_name(frame)
        if visit.module is frame.module:
            return name
        if isinstance(node.func, ast.Attribute) and not frame.is_bound and not frame.module.method_class(frame.node):
            return f"{text.source(visit.module, node.func.value)}.{name}"
        if isinstance(node.func, ast.Name):
            return name  # its import changes with it
        return self.step.imported(visit.module, self.project.module_name(frame.module), name)

    def _outside_argument(self, visit: Visit, node: ast.Call, frame: Call, name: str) -> str:
        """What the function read from around it, as its caller spells that."""
        reads = (self.outside_reads.get((each, name)) for each in (frame, *self.calls_of(frame.node)))
        found = next(filter(None, reads), None)
        if found is None:
            return name
        inner, read = found
        root = read.value if isinstance(read, ast.Attribute) else read
        slot = inner.slots[root]
        if slot.home is inner.call:
            assert isinstance(node.func, ast.Attribute)
            receiver = node.func.value
            if isinstance(read, ast.Attribute) and visit.call.kind in (Kind.NETWORK, Kind.MODEL):
                member = self.passed_on.setdefault((visit, name), ast.Attribute(receiver, read.attr, ast.Load()))
                visit.values[member] = inner.values[read]
                return self._unmoved(visit, member, Place(visit)) or ast.unparse(member)
            if ast.unparse(receiver).startswith("super("):
                return ast.unparse(read)
            return self.render(visit, receiver, Place(visit)) + (f".{read.attr}" if isinstance(read, ast.Attribute) else "")
        if visit.call.kind in (Kind.NETWORK, Kind.MODEL) and slot.home is not visit.call or frame.outer is not visit.call:
            raise visit.refuse("a function that makes layers is called far from where it is defined", node)
        return (self.local(slot) or ast.unparse(root)) + (f".{read.attr}" if isinstance(read, ast.Attribute) else "")

    @functools.cached_property
    def passed_on(self) -> dict[tuple[Visit, str], ast.Attribute]:
        return {}

    def apply_part(self, visit: Visit, node: ast.Call, action: AppliesPart, place: Place) -> str:
        frame = action.call
        if frame.kind is not Kind.NETWORK:
            raise visit.refuse("a function that makes placeholders is called in the middle of a statement", node)
        given, arguments, is_in_order = self.given(node, frame), [], True
        for name in self.call_parameters(frame.node):
            is_array = name in frame.parameters and frame.parameters[name].gives is Yield.ARRAY
            is_in_order &= is_array
            if name in given:
                value = self.render(visit, given[name], place)
                arguments.append(value if is_in_order else f"{name}={value}")
        extra = self.extra_inputs(frame)
        is_in_order &= not self._has_defaults(frame)
        for symbol, name in extra.items():
            value = self.symbol(visit, symbol, place)
            arguments.append(value if is_in_order and symbol.gives is Yield.ARRAY else f"{name}={value}")
        return f"{self.holder(place, action.part)}({', '.join(arguments)})"

    def _has_defaults(self, frame: Call) -> bool:
        assert isinstance(frame.node, ast.FunctionDef)
        return not defaults(frame.node.args).keys().isdisjoint(self.call_parameters(frame.node))

    def call_parameters(self, function: ast.AST) -> list[str]:
        tensors = {name for each in self.calls_of(function) for name in each.parameters}
        return [x for x in self.inputs_of(function) if x in tensors or x in self.known.called_with[function]]

    def call_method(self, function: ast.FunctionDef) -> list[str]:
        """The statements that compute, from every call, since each may take other branches."""
        calls = self.calls_of(function)
        visits: dict[ast.AST, list[Visit]] = defaultdict(list)
        for visit in (x for each in calls for x in each.visits):
            visits[visit.node].append(visit)
        inputs = self.inputs_of(function)

        def place_of(visit: Visit) -> Place:
            return Place(visit, visit.call, dict(self.extra_inputs(visit.call)), taken=set(inputs) | self._tensor_names(function))

        def lines_of(node: ast.stmt) -> list[str] | None:
            found = visits.get(node, [])
            if isinstance(node, ast.If | ast.With):
                if isinstance(node, ast.With) and any(x.is_step or x.reads for x in found):
                    raise found[0].refuse("a network's ops wait for others")
                return None
            if not any(map(self.is_at_run_time, found)) or not any(map(is_alive, found)):
                return []
            texts = ["\n".join(self._network_lines(x, place_of(x))) for x in found]
            for each in texts:
                self.edits.agree(found[0].module, node, each, "call")
            return self._network_lines(found[0], place_of(found[0]))

        def head_of(node: ast.If) -> str:
            for visit in visits[node]:
                self.edits.agree(visit.module, node, self.render(visit, node.test, place_of(visit)), "call")
            return self.edits.texts[node, "call"]

        place = place_of(calls[0].visits[0])
        body = self.structured(function.body, lines_of, head_of, place)
        if len(body) > 1 and body[-1].startswith("return ") and body[-2].startswith(f"{body[-1][7:]} = "):
            body[-2:] = ["return " + body[-2].partition(" = ")[2]]
        self.demands.called_with[function] = text.loaded_names("\n".join(x for x in body if not x.lstrip().startswith("#"))) & {*inputs}
        usual = defaults(function.args)
        own = [x + (f"={text.source(calls[0].module, usual[x])}" if x in usual else "") for x in self.call_parameters(function)]
        extras = {tuple(self.extra_inputs(each).values()) for each in calls}
        if len(extras) > 1:
            raise calls[0].visits[0].refuse("a network uses different tensors from around it in different calls", function)
        extra = [*extras.pop()]
        parameters = ["self", *own, *["*"] * bool(extra and self._has_defaults(calls[0])), *extra]
        name = "call" if self.is_layer(function) else "__call__"
        return [f"def {name}({', '.join(parameters)}):", *self.indented(place, body)]

    def _tensor_names(self, function: ast.AST) -> set[str]:
        visits = (visit for each in self.calls_of(function) for visit in each.visits)
        return {each.name for visit in visits for each in visit.writes.values()}

    def is_at_run_time(self, visit: Visit) -> bool:
        """In a network, whatever touches a tensor is."""
        return visit.is_step or bool(visit.reads) or (isinstance(visit.node, ast.Return) and holds(visit.values.get(visit.node.value or visit.node), Tensor))

    def _network_lines(self, visit: Visit, place: Place) -> list[str]:
        node = visit.node
        if isinstance(node, ast.For):
            return self.loop_lines(visit, node, place)
        if isinstance(node, ast.Return) and isinstance(node.value, ast.Tuple):
            kept = [self.render(visit, x, place) for x in node.value.elts if holds(visit.values[x], Tensor)]
            return self.commented(visit, node, [text.one_line(f"return {', '.join(kept)}")])
        return self.commented(visit, node, self.simple_lines(visit, node, place, None))
