"""A function that makes variables becomes a class: its name, and the calls that construct it."""

import ast
from collections import defaultdict

from tfmigrate_rl.analysis.arguments import defaults, positional
from tfmigrate_rl.rules.plain.kinds import Kind
from tfmigrate_rl.rules.plain.outline import Outline
from tfmigrate_rl.rules.plain.reading import is_erased
from tfmigrate_rl.rules.plain.trace import Call, Visit
from tfmigrate_rl.rules.plain.values import Text
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.function_names import defined_name
from tfmigrate_rl.rules.plain.write.names import Names, camel, scope_words, stem
from tfmigrate_rl.rules.plain.write.routes import Demands, Place
from tfmigrate_rl.rules.plain.write.samples import Samples
from tfmigrate_rl.rules.rule import Step

_MEANS_NETWORK = ("net", "graph", "build", "layers", "forward", "call")
_VAGUE = (*_MEANS_NETWORK, "model", "layer")
_ACRONYMS = ("mlp", "cnn", "rnn")


class Parts(Samples):
    def __init__(self, step: Step, outline: Outline, names: Names, known: Demands) -> None:
        super().__init__(step, outline, names, known)
        self.calls_by_function: dict[ast.AST, list[Call]] = defaultdict(list)
        for call in outline.calls:
            self.calls_by_function[call.node].append(call)
        self.part_functions = {
            x.node: x for each in self.traces for x in each.calls[::-1] if x.part
        }
        """The functions that become classes, each with one of its calls."""
        self._passed_on: dict[tuple[Visit, str], ast.Attribute] = {}
        """Made-up reads, by which a class hands an inner one what it read from outside."""

    def calls_of(self, function: ast.AST) -> list[Call]:
        return self.calls_by_function.get(function, [])

    def class_name(self, frame: Call) -> str:
        parts = (each.part for each in self.calls_of(frame.node) if each.part)
        scopes = {"".join(scope_words(part.scope, Text())[-1:]) for part in parts}
        scope = camel(scopes.pop()) if len(scopes) == 1 else ""
        owner = defined_name(frame.module.method_class(frame.node))
        wishes = _class_wishes(stem(defined_name(frame.node)), scope, owner)
        return self.names.get(frame.module.tree, frame.node, wishes)

    def is_layer(self, function: ast.AST) -> bool:
        """A Keras layer would not list plain variables, and a `tf.Module` no Keras weights."""
        parts = (each.part for each in self.calls_of(function) if each.part)
        return function in self.known.lazy or any(
            x.is_keras or x.part is not part for part in parts for x in part.variables
        )

    def inputs_of(self, function: ast.AST) -> list[str]:
        """The parameters of `call`: the tensors, and what differs between calls of one network."""
        calls = self.calls_of(function)
        found = {name for each in calls for name in each.parameters}
        for call in calls:
            if call.is_reuse and call.part:
                first = call.part.call.arguments
                found |= {
                    x for x, y in call.arguments.items() if y != first[x] and not is_erased(y)
                }
        return [x for x in _parameters_of(calls[0]) if x in found]

    def constructor_parameters(self, frame: Call) -> list[str]:
        """The function's own, with what it read from around it in front of the optional ones."""
        own, usual = self.own_parameters(frame), defaults(definition_of(frame).args)
        required, optional = [x for x in own if x not in usual], [x for x in own if x in usual]
        return [*required, *self.known.outside[frame.node], *optional]

    def own_parameters(self, frame: Call) -> list[str]:
        """Those of the function that its constructor still needs."""
        own = [x for x in _parameters_of(frame) if x in self.known.used[frame.node]]
        if frame.kind is Kind.NETWORK and any(x in self.inputs_of(frame.node) for x in own):
            message = "a network's weights depend on an argument that differs between its calls"
            raise frame.visits[0].refuse(message, frame.node)
        return own

    def construct_part(self, visit: Visit, node: ast.Call, frame: Call) -> str:
        given, arguments, is_in_order = self.given(node, frame), [], True
        for name in self.constructor_parameters(frame):
            if name in self.known.outside[frame.node]:
                value = self._outside_argument(visit, node, frame, name)
            elif name in given:
                value = self.render(visit, given[name], Place(visit))
            else:
                is_in_order = False
                continue
            is_in_order &= all(each.arg != name for each in node.keywords)
            arguments.append(value if is_in_order else f"{name}={value}")
        needed = {*self.own_parameters(frame), *self.inputs_of(frame.node)}
        for name, argument in given.items():
            if name not in needed and not visit.calls_out.isdisjoint(ast.walk(argument)):
                raise visit.refuse("an argument that is no longer needed has an effect", argument)
        return f"{self._class_from(visit, node, frame)}({', '.join(arguments)})"

    def _class_from(self, visit: Visit, node: ast.Call, frame: Call) -> str:
        name = self.class_name(frame)
        if visit.module is frame.module or isinstance(node.func, ast.Name):
            return name  # an import changes with the function
        is_method = frame.is_bound or frame.module.method_class(frame.node)
        if isinstance(node.func, ast.Attribute) and not is_method:
            return f"{text.source(visit.module, node.func.value)}.{name}"
        return self.step.imported(visit.module, self.project.module_name(frame.module), name)

    def _outside_argument(self, visit: Visit, node: ast.Call, frame: Call, name: str) -> str:
        """What the function read from around it, as its caller spells that."""
        reads = (self.outside_reads.get((x, name)) for x in (frame, *self.calls_of(frame.node)))
        found = next(filter(None, reads), None)
        if found is None:
            return name
        inner, read = found
        root, tail = (
            (read.value, f".{read.attr}") if isinstance(read, ast.Attribute) else (read, "")
        )
        slot, is_in_class = inner.slots[root], visit.call.kind in (Kind.NETWORK, Kind.MODEL)
        if slot.home is not inner.call:
            if frame.outer is not visit.call or (is_in_class and slot.home is not visit.call):
                message = "a function that makes layers is called far from where it is defined"
                raise visit.refuse(message, node)
            return (self.local(slot) or ast.unparse(root)) + tail
        # It is a method, and read from its own object.
        assert isinstance(node.func, ast.Attribute)
        receiver = node.func.value
        if is_in_class and isinstance(read, ast.Attribute):
            made_up = ast.Attribute(receiver, read.attr, ast.Load())
            member = self._passed_on.setdefault((visit, name), made_up)
            visit.values[member] = inner.values[read]
            return self._unmoved(visit, member) or ast.unparse(member)
        if ast.unparse(receiver).startswith("super("):
            return ast.unparse(read)
        return self.render(visit, receiver, Place(visit)) + tail


def definition_of(frame: Call) -> ast.FunctionDef:
    assert isinstance(frame.node, ast.FunctionDef)
    return frame.node


def _parameters_of(frame: Call) -> list[str]:
    accepted = definition_of(frame).args
    if accepted.vararg or accepted.kwarg:
        message = "a function that makes layers takes `*args` or `**kwargs`"
        raise frame.visits[0].refuse(message, frame.node)
    names = [each.arg for each in (*positional(accepted), *accepted.kwonlyargs)]
    return names[1:] if frame.is_bound else names


def _class_wishes(own: str, scope: str, owner: str) -> list[str]:
    """From the function's name without its verb, its variable scope and its class."""
    is_word, wishes = len(own) > 2, []
    noun = camel(own) if is_word and own not in _MEANS_NETWORK else "Network"
    if is_word and own not in _VAGUE:
        wishes.append(noun.upper() if own in _ACRONYMS else noun)
    if scope and scope != noun:
        wishes.append(scope if scope.endswith(("Net", "Network")) else scope + noun)
    if is_word:
        wishes += [owner + noun, noun] if owner else [noun]
    elif len(own) == 2:
        wishes.append(f"{camel(own)}Layer")
    return [*wishes, f"{camel(own)}Network"]
