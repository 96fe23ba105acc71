"""Follow calls into the project's functions, and hand the others to what knows them."""

import ast
import dataclasses

from tfmigrate_rl.analysis.arguments import defaults
from tfmigrate_rl.analysis.evaluation.methods import after_own_class, is_wrapped
from tfmigrate_rl.analysis.module import Function
from tfmigrate_rl.analysis.names import Definition, External, Package
from tfmigrate_rl.analysis.project import tf_name
from tfmigrate_rl.analysis.session_needs import OF_TEST_CASES
from tfmigrate_rl.analysis.tf_api import Role, entry, entry_of
from tfmigrate_rl.editing.syntax import inside
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow import containers, objects, running, tensorflow
from tfmigrate_rl.rules.sessions.flow.access import SESSION_NAME, Access
from tfmigrate_rl.rules.sessions.flow.feeds import name_inputs
from tfmigrate_rl.rules.sessions.flow.needs import Decision
from tfmigrate_rl.rules.sessions.flow.picks import Picked
from tfmigrate_rl.rules.sessions.flow.records import Frame
from tfmigrate_rl.rules.sessions.flow.state import Arguments
from tfmigrate_rl.rules.sessions.flow.traits import Activity, Trait
from tfmigrate_rl.rules.sessions.flow.unseen import call_unseen
from tfmigrate_rl.rules.sessions.flow.values import (
    NONE,
    SESSION_KINDS,
    UNKNOWN,
    ClassRef,
    Closure,
    Const,
    Either,
    Imported,
    Instance,
    Kind,
    Map,
    Partial,
    Seq,
    StoredTensor,
    TfObject,
    TupleClass,
    Value,
    ancestry,
    bag,
    has,
    join,
    leaves,
    new_tensors,
    options,
    tensors,
    tf_objects,
)
from tfmigrate_rl.rules.sessions.syntax import has_unbound_name

_DEEPEST = 40


class Calls(Access):
    def closure(self, node: Function) -> Closure:
        values = {name: self.evaluate(each) for name, each in defaults(node.args).items()}
        if any(has(ancestry(new_tensors(x)), Trait.READS, Trait.RANDOM) for x in values.values()):
            self.require_composing(node, "the default of a parameter is an op")
        written_in = self.execution if self.at_level else None
        return Closure(self.module, node, self.frame, values, written_in)

    def evaluate_call(self, node: ast.Call) -> Value:
        with self.within(node):
            return self._evaluate_call(node)

    def _evaluate_call(self, node: ast.Call) -> Value:
        function = node.func
        if not isinstance(function, ast.Attribute):
            return self.call(self.evaluate(function), self.arguments(node))
        if isinstance(function.value, ast.Call) and ast.unparse(function.value.func) == "super":
            return self._call_super(node, function.attr)
        if function.attr in ("run", "eval"):
            receiver, was_run = running.try_run(self, node, function)
            if was_run:
                return UNKNOWN
        else:
            receiver = self.evaluate(function.value)
        kinds = [each for each in options(receiver) if each is not NONE]
        known = [x for x in kinds if x is not UNKNOWN and not isinstance(x, Const | Picked)]
        if len(kinds) > 1:  # one of a list's items is a function, and this is called on another
            known = [each for each in known if not isinstance(each, Imported)]
        given = self.arguments(node)
        if len(known) > 1:  # as where a setting chooses both the class and the code that calls it
            known = [each for each in known if self._may_take(each, function.attr, given)] or known
        if len(known) < 2:
            return self._call_method(known[0] if known else UNKNOWN, function, given)
        if tensors(*known):  # only one of them builds its op
            return self.either(function, known, lambda x: self._call_method(x, function, given))
        ways = self.fork(function, known, lambda each: self._call_method(each, function, given))
        return join([way() for way in ways])

    def _may_take(self, receiver: Value, name: str, given: Arguments) -> bool:
        """False if Python would reject the number of arguments."""
        cls = receiver.cls if isinstance(receiver, Instance) else None
        method = self.project.method(cls, name) if cls else None
        if method is None or not isinstance(method.node, ast.FunctionDef) or given.is_open:
            return True
        taken = method.node.args
        if method.node.decorator_list or taken.vararg or given.rest is not None:
            return True
        most = len(taken.posonlyargs) + len(taken.args) - 1
        return len(given.args) <= most and len(given.all) >= most - len(taken.defaults)

    def _call_method(self, receiver: Value, function: ast.Attribute, given: Arguments) -> Value:
        name = function.attr
        cls = receiver.cls if isinstance(receiver, Instance) else None
        if name in OF_TEST_CASES and cls and not self.project.method(cls, name):
            return tensorflow.call_tensorflow(self, entry("Session"), Arguments(given.node))
        if isinstance(receiver, Imported | Instance | ClassRef):
            return self.call(self.attribute(receiver, name, function), given)
        inner = receiver.inner if isinstance(receiver, StoredTensor) else receiver
        if all(isinstance(each, Seq | Map) for each in options(inner)):
            is_new = bool(new_tensors(*given.all))
            is_whole = isinstance(self.module.parent(given.node), ast.Expr)
            if is_whole and name in (*containers.REMOVERS, *containers.REORDERS):
                self.take_apart(receiver)
            if name in containers.MUTATORS and (is_new or isinstance(receiver, StoredTensor)):
                receiver = self.own_copy(function.value, receiver)
            parts = [x for x in options(self.opened(receiver)) if isinstance(x, Seq | Map)]
            result = join([containers.call_method(self, x, name, given) for x in parts])
            if name in containers.MUTATORS and containers.many_inputs(receiver):
                name_inputs(receiver, function.value)
            return result
        return objects.call_method(self, receiver, function, given)

    def keywords_of(self, value: Value) -> tuple[dict[str, Value], bool]:
        found = options(self.opened(value))
        entries = [pair for each in found if isinstance(each, Map) for pair in each.entries]
        named = {str(key.value): item for key, item in entries if isinstance(key, Const)}
        return named, all(isinstance(each, Map) and each.exact for each in found)

    def keyword_dict(self, parameter: ast.arg, named: dict[str, Value], *, exact: bool) -> Value:
        return Map([(Const(name), value) for name, value in named.items()], exact)

    def call(self, function: Value, arguments: Arguments) -> Value:
        match function:
            case Either():
                known = [x for x in function.options if not isinstance(x, Const)]
                known = [x for x in known if x is not UNKNOWN] or [UNKNOWN]
                return self.either(arguments.node, known, lambda each: self.call(each, arguments))
            case Picked() if tf_objects(arguments.all, Kind.SESSION):
                takers = function.takers(self.project, arguments)
                if found := [self.from_target(each, ast.Name("")) for each in takers]:
                    return self.call(join(found), arguments)
            case Closure():
                return self._enter(function, arguments)
            case Partial():
                args, named = function.args + arguments.args, function.named | arguments.named
                return self.call(
                    function.function, dataclasses.replace(arguments, args=args, named=named)
                )
            case ClassRef():
                return self.construct(function, arguments)
            case Instance(cls=Definition() as cls):
                method = self.method(cls, "__call__", function.outer, function, arguments.node)
                return self.call(method, arguments)
            case TupleClass():
                given, _ = arguments.bind(function.fields)
                fields = {
                    name: given.get(name, arguments.rest or UNKNOWN) for name in function.fields
                }
                return self.record(fields, arguments, is_tuple=True)
            case Imported(External(dotted)):
                return self._call_library(dotted, arguments)
            case TfObject(kind=Kind.LAYER):
                return objects.call_layer(self, function, arguments)
        return call_unseen(self, "", arguments)

    def _call_library(self, dotted: str, given: Arguments) -> Value:
        if api := entry_of(dotted):
            self.tf_events += 1
            call = tensorflow.call_support if api.is_added else tensorflow.call_tensorflow
            return call(self, api, given)
        if dotted == "functools.partial" and given.args:
            return Partial(given.args[0], given.args[1:], given.named)
        if dotted == "collections.namedtuple" and len(given.args) > 1:
            words = [str(getattr(each, "value", "")) for each in leaves(given.args[1])]
            return TupleClass(" ".join(words).replace(",", " ").split())
        if dotted in ("types.SimpleNamespace", "argparse.Namespace"):
            return self.record(given.named, given, is_tuple=False)
        match dotted, given.node, given.args:
            case "getattr", ast.expr() as node, [Instance() as owner, key, *default]:
                slot = owner.slots.get(str(key.value)) if isinstance(key, Const) else None
                if not slot:
                    self.trace.searched.add(owner)
                    self.trace.note_hidden_call()
                return self.read(slot, node) if slot else join([UNKNOWN, *default])
            case "getattr", _, [Imported(Package() as package), _]:
                return Picked(package)
        if dotted in ("dict", "collections.OrderedDict") and not self.composes:
            running.note_zipped_keys(self, given)
        return containers.call_builtin(self, dotted, given) or call_unseen(self, dotted, given)

    def record(self, fields: dict[str, Value], given: Arguments, *, is_tuple: bool) -> Value:
        if self.at_level:
            self._hoist_new_tensors(given)
        slots = {name: self.slot(value, given.node) for name, value in fields.items()}
        return Instance(None, None, slots, is_tuple)

    def construct(self, reference: ClassRef, given: Arguments) -> Value:
        cls, project = reference.cls, self.project
        if (
            len(self.stack) > 1
            and not self.is_made_up
            and any(has_unbound_name(cls.module, x) for x in getattr(cls.node, "bases", ()))
        ):
            return UNKNOWN  # its definition raises, so this branch never got here
        if any(entry(tf_name(name)).role is Role.OPTIMIZER for name in project.base_names(cls)):
            self._take_as_it_is(cls)
            self._note_base_constructor(cls)
            return tensorflow.make_optimizer(self, given)
        bases = filter(None, map(entry_of, project.base_names(cls)))
        if any(base.is_added and base.role is Role.CELL_BASE for base in bases):
            self._take_as_it_is(cls)
            if tensors(*given.all):
                return self.op(*given.all, traits=(Trait.RANDOM,))
            return TfObject(Kind.LAYER, traits=frozenset({Trait.RANDOM}))
        if project.is_keras_layer(cls):
            return TfObject(Kind.LAYER, traits=frozenset({Trait.RANDOM}))
        instance = Instance(cls, reference.outer, passes=self.passes)
        self.instances.append(instance)
        if project.method(cls, "__init__"):
            self.call(self.method(cls, "__init__", reference.outer, instance, given.node), given)
        elif tensors(*given.all):
            body = ast.iter_child_nodes(cls.node)
            fields = [ast.unparse(x.target) for x in body if isinstance(x, ast.AnnAssign)]
            if not fields:
                return call_unseen(self, "", given)
            return self.call(TupleClass(fields), given)
        return instance

    def _note_base_constructor(self, cls: Definition) -> None:
        """An optimizer with a constructor of its own is told there where to keep its state."""
        own = (x for x in self.project.lineage(cls) if isinstance(x, Definition))
        for last in [x for base in own if (x := self.project.method(base, "__init__"))][-1:]:
            for call in inside(last.node, ast.Call):
                if getattr(call.func, "attr", "") == "__init__":
                    self.trace.respellings[call] = last.module, "optimizer"

    def _take_as_it_is(self, cls: Definition) -> None:
        """An optimizer's or a cell's methods only run inside a traced function, as builders do."""
        for base in self.project.lineage(cls):
            if isinstance(base, Definition) and base.node not in self.trace.executed:
                self.trace.executed[base.node] = base.module
                for node in ast.iter_child_nodes(base.node):
                    if isinstance(node, ast.FunctionDef):
                        with self.aside():
                            self.call(Closure(base.module, node), Arguments(node, is_open=True))

    def _call_super(self, node: ast.Call, name: str) -> Value:
        given = self.arguments(node)
        if (instance := self.frame.instance) and instance.cls:
            for base in after_own_class(self.module, node, self.project.lineage(instance.cls)):
                if isinstance(base, Definition) and self.project.method(base, name):
                    return self.call(self.method(base, name, instance.outer, instance, node), given)
        return call_unseen(self, "", given)

    def _enter(self, function: Closure, given: Arguments) -> Value:
        node, module = function.node, function.module
        self.trace.calls.add((given.node, node))
        if len(self.stack) > _DEEPEST or sum(each.node is node for each in self.stack) > 1:
            return self.op(*given.all) if tensors(*given.all) else UNKNOWN
        self.execution.activities.add(Activity.RUNS_PYTHON)
        if module not in self.followed and not any(map(_may_touch_graph, given.all)):
            return UNKNOWN
        values = [x for each in given.all for x in leaves(each) if x is not UNKNOWN]
        key = (node, function.outer, *(x for x in values if not isinstance(x, Const)))
        if key in self.inert_results:
            return self.inert_results[key]
        tf_events, known = self.tf_events, len(self.instances)
        result = self._follow(function, given)
        if is_wrapped(self.project, module, node):
            if new_tensors(result):
                message = "a decorator may keep the ops that this builds, or add to them"
                self.require_composing(given.node, message)
            result = UNKNOWN if isinstance(result, Const) else result
        if (tf_events, known) == (self.tf_events, len(self.instances)) and is_inert(result):
            self.inert_results[key] = result
        return result

    def _follow(self, function: Closure, given: Arguments) -> Value:
        node, module = function.node, function.module
        lifted = self.is_decided(Decision.LIFTED, node)
        if lifted:
            self.lift()
            self.execution.lifted_calls.append(given.node)
            self._hoist_new_tensors(given)
        self.trace.executed[node] = module
        frame = Frame(module, node, function.outer, lifted=lifted, loops=self.loops)
        if function.execution is self.execution:
            frame.inside = self.execution
        first = given.args[0] if given.args else None
        if isinstance(first, Instance) and module.method_class(node):
            frame.instance = first
        with self.inside(frame):
            self._bind(function, given)
            if lifted:
                self.trace.frames.append(frame)
            self.run_body(node)
        # Inner functions that nothing has called may be called by whoever gets them.
        held = [slot.value for slot in frame.slots.values()]
        held += [x for each in frame.results for x in leaves(each)]
        inner = (x for x in held if isinstance(x, Closure) and x.outer is frame)
        self.uncalled += [each for each in inner if lifted or _runs(each)]
        if NONE in frame.results and tensors(*frame.results):
            self.execution.graph.may_give_none = True
        return bag(frame.yields) if frame.yields else join(_without_none(frame.results))

    def _hoist_new_tensors(self, given: Arguments) -> None:
        for source, value in given.sources.items():
            if new_tensors(value) and self.at_level and not self.composes:
                self.needs.edits.hoists[source] = self.module
                raise self.declined(source, refusals.TANGLED, "this tensor needs a name of its own")

    def _bind(self, function: Closure, given: Arguments) -> None:
        if function.defaults is None:
            with self.aside():
                function.defaults = self.closure(function.node).defaults

        def omitted(parameter: ast.arg) -> Value:
            if given.is_open and SESSION_NAME.fullmatch(parameter.arg):
                return self.any_session()
            default = (function.defaults or {}).get(parameter.arg)
            unseen = given.rest or (UNKNOWN if given.is_open else None)
            return join(filter(None, (unseen, default)))

        for parameter, value in self.parameters(function.node, given, omitted).items():
            self.frame.slots[parameter.arg] = self.slot(value, parameter)


def _may_touch_graph(value: Value) -> bool:
    holders = (Closure, Partial, Instance, ClassRef)
    if any(isinstance(each, holders) and not _is_plain(each) for each in leaves(value)):
        return True
    return bool(tensors(value) or tf_objects(value, *SESSION_KINDS, Kind.VARIABLE, Kind.SAVER))


def is_inert(value: Value) -> bool:
    return all(each is UNKNOWN or isinstance(each, Const) for each in leaves(value))


def _is_plain(value: Value) -> bool:
    return isinstance(value, Instance) and not value.slots


def _without_none(results: list[Value]) -> list[Value]:
    """Falling off the end of a chain of `if` is the error that nobody wrote out."""
    return [each for each in results if each is not NONE] if tensors(*results) else results


def _runs(function: Closure) -> bool:
    return any(
        getattr(call.func, "attr", "") in ("run", "eval")
        or any(each.arg == "feed_dict" for each in call.keywords)
        for call in function.module.calls_in(function.node)
    )
