"""One pass over the program, which gathers all its edits and finds what they leave empty."""

import ast
import functools

from tfmigrate_rl.rules.plain.kinds import Does, Kind
from tfmigrate_rl.rules.plain.reading import is_erased
from tfmigrate_rl.rules.plain.requests import kind_of
from tfmigrate_rl.rules.plain.stages import with_branches
from tfmigrate_rl.rules.plain.trace import Call, Visit
from tfmigrate_rl.rules.plain.values import Instance
from tfmigrate_rl.rules.plain.write import blocks
from tfmigrate_rl.rules.plain.write.edits import Function, Role
from tfmigrate_rl.rules.plain.write.function_names import defined_name
from tfmigrate_rl.rules.plain.write.routes import is_object, module_of
from tfmigrate_rl.rules.plain.write.statements import Statements


class Writer(Statements):
    def gather(self) -> None:
        outline, edits = self.outline, self.edits
        for node, frame in self.part_functions.items():
            if frame.kind is Kind.NETWORK and isinstance(node, ast.FunctionDef):
                with edits.attempt():
                    edits.call_methods[node] = self.call_method(node)
        for request in (each for each in outline.requests if not each.is_for_building):
            with edits.attempt():
                self.entry(request)
        for calls in outline.first_calls:
            with edits.attempt():
                self.add_first_calls(calls)
        # Callees first, since they tell what their callers have to pass.
        for visit in sorted(outline.visits, key=_depth, reverse=True):
            with edits.attempt():
                self.leave(visit)
        self.define_kept_values()
        compiled = {(kind_of(x.owner), x.name) for x in edits.functions.values() if x.is_compiled}
        for function in sorted(
            edits.functions.values(), key=lambda x: (not x.is_property, x.anchor.number)
        ):
            self._place_function(function, compiled)
        self._note_dead_code()
        self.demands.emptied = self._emptied()
        for frame in self.part_functions.values():
            self.class_name(frame)

    def _place_function(self, function: Function, compiled: set[tuple[ast.AST, str]]) -> None:
        module, kind = module_of(function.owner), kind_of(function.owner)
        if (kind, function.name) in compiled:
            function.lines.insert(0, self._decorator(function))
        if function.is_property:
            function.lines.insert(0, "@property")
        if is_object(function.owner):
            self.edits.methods[kind].setdefault(function.name, function)
            self.edits.agree(module, kind, blocks.code_of(function.lines), function.name)
        else:
            anchor, lines = function.anchor.unit.node, "\n".join(["", *function.lines, ""])
            order = 1, 0, len(self.edits.after[anchor])
            self.edits.add(module, anchor, function.name, lines, order, is_after=True)

    def _decorator(self, function: Function) -> str:
        head = function.lines[0]
        has_inputs = not head.endswith("(self):" if is_object(function.owner) else "():")
        options = "(reduce_retracing=True)" if has_inputs else ""
        return f"@{self.step.tf(module_of(function.owner))}.function{options}"

    def _note_dead_code(self) -> None:
        needed = {each.node for step in self.outline.stages.needed for each in with_branches(step)}
        for visit in self.outline.visits:
            if not visit.is_step or visit.node in needed or visit.call.is_opaque:
                continue
            names = [each.name for each in visit.writes.values() if each.aliases]
            if names and self._is_for_outsiders(visit, names[0]):
                message = f"nothing in sight runs `{names[0]}`, which a user of this class may"
                raise visit.refuse(message)
            if names or Does.ASSIGNS in visit.does:
                self.edits.notes[visit.node] = visit.module, "Nothing ran this, so it is gone."

    def _is_for_outsiders(self, visit: Visit, name: str) -> bool:
        owner = visit.call.owner
        is_uncalled = isinstance(owner, Instance) and owner.cls.node in self.outline.uncalled
        return is_uncalled and Does.DECLARES in visit.does and not name.startswith("_")

    def keeps_signature(self, function: ast.AST) -> bool:
        """Whether callers that are out of sight may still pass a session."""
        calls, name = self.calls_of(function), defined_name(function)
        module = calls[0].module
        if name == "__init__":
            name = defined_name(module.method_class(function))
        root = self.project.imports.root_of(module.path)
        return (
            any((root / each).exists() for each in ("setup.py", "setup.cfg"))
            or any(each.site is None for each in calls)
            or name in self._called_unseen
            or any(name in each for each in self.project.unparsed.values())
        )

    @functools.cached_property
    def _called_unseen(self) -> set[str | None]:
        """The names in the calls that were not followed."""
        followed = {each.site for each in self.outline.calls}
        sites = (node for each in self.project for node in each.nodes(ast.Call))
        return {_called_name(each) for each in sites if each not in followed}

    # What is left empty

    def is_gone(self, node: ast.stmt) -> bool:
        edits = self.edits
        if edits.before.get(node) or edits.after.get(node) or edits.has(node, Role.STAYS):
            return False
        if isinstance(node, ast.FunctionDef):
            has_moved = node in self.part_functions or node in self.demands.read
            return has_moved or node in self.known.emptied
        if isinstance(node, ast.With):
            return edits.text(node) == "" and all(map(self.is_gone, node.body))
        if isinstance(node, ast.If | ast.For) and not edits.has(node, Role.WHOLE):
            inner = [*node.body, *node.orelse]
            staying = [each for each in inner if not self.is_gone(each)]
            return staying != inner and all(isinstance(each, ast.Pass) for each in staying)
        return edits.text(node) == ""

    def _emptied(self) -> set[ast.AST]:
        functions = (x for x in self.calls_by_function if isinstance(x, ast.FunctionDef))
        tests = (x.node for x in self.outline.visits if isinstance(x.node, ast.If))
        return {*filter(self._can_go, functions), *filter(self.is_gone, tests)}

    def _can_go(self, function: ast.FunctionDef) -> bool:
        name, calls = function.name, self.calls_of(function)
        if name.startswith("__") or any(x.kind is not Kind.INLINE or not x.site for x in calls):
            return False
        had_work = any(self.edits.text(each) == "" for each in ast.walk(function))
        if not had_work or not all(self.is_gone(x) or is_docstring(x) for x in function.body):
            return False
        if all(map(_is_replaced, calls)):
            return True  # its imports go with their last uses
        is_imported = any(
            x.name == name for module in self.project for x in module.nodes(ast.alias)
        )
        return not (is_imported or any(map(_has_used_result, calls)) or self._may_be_hook(function))

    def _may_be_hook(self, function: ast.FunctionDef) -> bool:
        """Whether it may override a function of the same name, or be overridden by one."""
        project = self.project
        names = [x.name for module in project for x in module.nodes(ast.FunctionDef)]
        return names.count(function.name) > 1 and not all(
            call.receiver
            and len(project.lineage(call.receiver.cls)) <= 2
            and not project.subclasses(call.receiver.cls)
            and project.base_names(call.receiver.cls) in ([], ["object"])
            for call in self.calls_of(function)
        )


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _is_replaced(call: Call) -> bool:
    return call.caller is not None and call.site in call.caller.actions


def _has_used_result(call: Call) -> bool:
    if call.caller is None or call.site is None or _is_replaced(call):
        return False
    is_statement = isinstance(call.caller.module.parent(call.site), ast.Expr)
    return not is_statement and not is_erased(call.caller.values.get(call.site))


def _called_name(call: ast.Call) -> str | None:
    match call.func:
        case ast.Name(name) | ast.Attribute(attr=name):
            return name
    return None


def _depth(visit: Visit) -> int:
    return 1 + _depth(visit.call.caller) if visit.call.caller else 0
