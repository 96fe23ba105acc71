"""Name the functions, and find the expression by which each caller reaches one."""

import ast
import copy
from collections import Counter, defaultdict

from tfmigrate_rl.analysis.programs import looks_like_script
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions.flow.traits import Activity
from tfmigrate_rl.rules.sessions.naming import base_name, unique
from tfmigrate_rl.rules.sessions.plan.functions import Function
from tfmigrate_rl.rules.sessions.plan.program import Program
from tfmigrate_rl.rules.sessions.plan.requests import Handle, Request
from tfmigrate_rl.rules.sessions.plan.sheets import Ref, Sheet


class Names:
    def __init__(self, step: Step, program: Program) -> None:
        self._step, self._program = step, program
        self.of_request: dict[Request, Function] = {}
        self.handles: dict[ast.AST, str] = {}
        """The reads of a tensor's variable that now mean a function of another name."""
        self._sources = Counter(x for readers in program.uses.values() for x in readers)
        self._attributes: dict[ast.AST, set[str]] = {}
        self._added: dict[ast.AST, set[str]] = defaultdict(set)
        for sheet, functions in program.functions.items():
            taken = _identifiers(sheet) | step.imported_names(sheet.module)
            self.of_request |= {each.request: each for each in functions if each.request}
            for function in sorted(functions, key=lambda x: not (x.request and x.request.owner)):
                self._name(sheet, function, taken)

    def _name(self, sheet: Sheet, function: Function, taken: set[str]) -> None:
        owner = function.request.owner if function.request else None
        target = owner.node if owner else None
        is_local = isinstance(target, ast.Name) and not self._is_exported(sheet, target)
        wanted = _wanted(function, owner)
        if isinstance(target, ast.Name) and wanted == target.id and _is_only(sheet, target):
            function.name = wanted
        else:
            if isinstance(sheet.node, ast.Module) and self._step.is_starred(sheet.module, wanted):
                taken.add(wanted)
            function.name = unique(wanted, taken if owner else taken | self._members(sheet))
        taken.add(function.name)
        if not owner:
            for key in _owners(sheet):
                self._added[key].add(function.name)
        elif is_local:
            self.handles |= dict.fromkeys(self._program.uses.get(owner.node, ()), function.name)
        elif owner.text != function.name:
            function.exports[owner.text] = None

    def _members(self, sheet: Sheet) -> set[str]:
        key = sheet.module.tree
        if key not in self._attributes:
            self._attributes[key] = {each.attr for each in sheet.module.nodes(ast.Attribute)}
        return self._attributes[key].union(*(self._added[each] for each in _owners(sheet)))

    def _is_exported(self, sheet: Sheet, target: ast.Name) -> bool:
        module, readers = sheet.module, self._program.uses.get(target, set())
        space = module.namespace(target)
        return (
            target.id in space.declared
            or not isinstance(target.ctx, ast.Store)
            or (space is module.globals and not looks_like_script(module))
            or any(self._sources[x] > 1 or module.parent(x) is None for x in readers)
        )

    def handle(self, node: ast.AST, path: str = "") -> str:
        renamed = copy.deepcopy(node)
        for old, new in zip(ast.walk(node), ast.walk(renamed), strict=True):
            if isinstance(new, ast.Name):
                new.id = self.handles.get(old, new.id)
        is_atom = isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call)
        return (ast.unparse(renamed) if is_atom else f"({ast.unparse(renamed)})") + path

    def reach(self, request: Request, handles: list[Handle]) -> str:
        request = request.final
        function = self.of_request[request]
        way, handle = self._program.requests.way_to(request, handles)
        if way == "owner":
            return self.handle(handle.node, handle.path)
        if way == "member":
            assert isinstance(handle.node, ast.Attribute)
            if request.sheet.receiver:
                function.exports[f"{request.sheet.receiver}.{function.name}"] = None
            return f"{ast.unparse(handle.node.value)}.{function.name}"
        if way == "attached":
            carrier = self.of_request[self._program.requests.alone(handle.named)]
            functions = self._program.functions[request.sheet]
            later = max(carrier, function, key=functions.index)
            later.attachments[f"{carrier.name}.{function.name} = {function.name}"] = None
            return f"{self.handle(handle.node, handle.path)}.{function.name}"
        return function.name


def _wanted(function: Function, owner: Ref | None) -> str:
    request = function.request
    refs = [*request.fetches] if request and request.fetches else [*function.outputs]
    defined = [ref for row in function.after.rows for ref in row.defines.values()]
    refs = refs or defined
    if owner:
        name = base_name(owner.node)
        return name if owner.acts else f"compute_{name}"
    ops = [ref for ref in refs if ref.acts] or [x for x in defined if x.acts and not request]
    names = [*dict.fromkeys(ref.name for ref in ops or refs)][:4]
    if not names:
        builds = "make_variables" if function.after.has(Activity.MAKES_VARIABLES) else "never_run"
        return "summarize" if function.after.has(Activity.LEAVES_SUMMARIES) else builds
    name = f"{'run' if ops else 'compute'}_{('_and_' if len(names) == 2 else '_').join(names)}"
    if request and request.cuts:
        return f"{name}_given_{min(ref.name for ref in request.cuts)}"
    others = [ref.name for ref in refs if not ref.acts]
    return f"{name}_with_{others[0]}" if request and len(ops) == 1 and others else name


def _owners(sheet: Sheet) -> set[ast.AST]:
    """The classes, or else the module, whose members its functions may become."""
    classes = (frame.instance and frame.instance.cls for frame in sheet.frames)
    return {each.node if each else sheet.module.tree for each in classes}


def _identifiers(sheet: Sheet) -> set[str]:
    if isinstance(sheet.node, ast.Module):
        return set(sheet.module.identifiers)
    nodes = [*ast.walk(sheet.node)][1:]
    return {name for x in nodes for key in ("id", "arg", "name") if (name := getattr(x, key, None))}


def _is_only(sheet: Sheet, target: ast.Name) -> bool:
    return len(sheet.module.bindings(target)) == 1
