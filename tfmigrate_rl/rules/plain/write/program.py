"""Put the new statements, functions and classes into the files."""

import ast
import functools
import itertools
from collections import defaultdict
from collections.abc import Iterable

from tfmigrate_rl.analysis.arguments import defaults, positional
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing import layout
from tfmigrate_rl.rules.plain.building import FirstCalls, first_calls
from tfmigrate_rl.rules.plain.follow.program import Followed
from tfmigrate_rl.rules.plain.graph import Session
from tfmigrate_rl.rules.plain.kinds import Does, Kind
from tfmigrate_rl.rules.plain.reading import is_erased
from tfmigrate_rl.rules.plain.requests import Request, kind_of, plan_run, share_entries
from tfmigrate_rl.rules.plain.stages import Stages, with_branches
from tfmigrate_rl.rules.plain.trace import Call, NotPlain, Visit
from tfmigrate_rl.rules.plain.values import Instance
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.functions import Function
from tfmigrate_rl.rules.plain.write.names import BUILTINS, LAYER_MEMBERS, Names
from tfmigrate_rl.rules.plain.write.routes import Demands, is_object, module_of
from tfmigrate_rl.rules.plain.write.statements import Statements
from tfmigrate_rl.rules.rule import Step

_MOST_PASSES = 8


def write(step: Step, followed: Followed) -> Step:
    """A fork of the step that has the edits. Each pass provides what the last one found wanting."""
    plans = [
        plan_run(run) for trace in followed.traces for run in trace.runs if run.fetches is not None
    ]
    share_entries(plans)
    calls = [first_calls(trace, each) for trace in followed.traces for each in trace.buildings]
    requests = [request for each in (*plans, *calls) for request in each.requests]
    _require_own_streams(step, followed, requests)
    stages, known = Stages(requests), Demands()
    names = Names(functools.cache(functools.partial(_taken, step, followed)))
    for _ in range(_MOST_PASSES):
        writer = Writer(step.fork(step.project), followed.traces, names, known)
        writer.stages, writer.requests, writer.uncalled = stages, requests, followed.uncalled
        writer.plans = {plan.run: plan for plan in plans}
        writer.gather(calls)
        has_changed = names.grant()
        if not has_changed and _settled(writer.demands) == _settled(known):
            if writer.edits.failure:
                raise writer.edits.failure
            writer.apply()
            return writer.step
        known = writer.demands
    first = followed.traces[0].visits[0]
    raise first.refuse("the names and parameters of the new code do not settle")


def _require_own_streams(step: Step, followed: Followed, requests: list[Request]) -> None:
    """Under a global seed, each `tf.function` numbers its random ops afresh and draws the same."""
    for trace in followed.traces:
        calls = ((x.module, node) for x in trace.visits for node in x.calls_out)
        is_seeded = any(
            (step.project.qualified(module, getattr(node, "func", node)) or "").endswith("set_seed")
            for module, node in calls
        )
        drawing = {
            (id(each.host), each.key): each
            for each in requests
            if not each.is_for_building and each.visit in trace.visits
            if any(Does.DRAWS in x.does for x in each.steps)
        }
        if is_seeded and len(drawing) > 1:
            raise [*drawing.values()][1].visit.refuse(
                "with a seed, two functions would draw the same numbers"
            )


def _settled(demands: Demands) -> object:
    return {
        k: {x: y for x, y in v.items() if y} if isinstance(v, dict) else v
        for k, v in vars(demands).items()
    }


def _taken(step: Step, followed: Followed, space: ast.AST) -> set[str]:
    """The names that stay in a class and its subclasses, a function or a file."""
    project = step.project
    visits = [visit for trace in followed.traces for visit in trace.visits]
    calls = [call for trace in followed.traces for call in trace.calls]
    stored: dict[ast.AST, list[bool]] = defaultdict(list)
    for visit in visits:
        for node, slot in visit.slots.items():
            if slot.target is node:
                table = slot.home.slots if isinstance(slot.home, Call) else slot.home.attributes
                is_blank = (
                    getattr(slot.value, "value", 0) is None
                    and slot.name in table
                    and is_erased(table[slot.name].value)
                )
                stored[node].append(is_erased(slot.value) or is_blank)
    gone = {node for node, found in stored.items() if all(found)}
    gone |= {call.node for call in calls if call.part}
    if isinstance(space, ast.ClassDef):
        family = [
            x
            for x in project.classes()
            if any(getattr(y, "node", None) is space for y in project.lineage(x))
        ]
        nodes = [node for each in family for node in ast.walk(each.node) if node not in gone]
        found = {
            x.attr for x in nodes if isinstance(x, ast.Attribute) and isinstance(x.ctx, ast.Store)
        }
        found |= {
            x.attr
            for m in project
            for x in m.nodes(ast.Attribute)
            if isinstance(x.ctx, ast.Store) and x not in gone and ast.unparse(x.value) != "self"
        }
        bindings = (each.module.namespace_of(each.node).bindings for each in family)
        return found | {
            name for each in bindings for name, nodes in each.items() if not gone.issuperset(nodes)
        }
    call = next(each for each in calls if each.node is space)
    if call.part:
        return set(LAYER_MEMBERS)
    module, own = call.module, call.module.namespace_of(space).bindings
    found = {name for name, nodes in own.items() if not gone.issuperset(nodes)}
    inner = (x for x in ast.walk(space) if isinstance(x, ast.Name | ast.arg) and x not in gone)
    for node in inner:
        name = node.id if isinstance(node, ast.Name) else node.arg
        if name not in own or (
            isinstance(node, ast.Name)
            and module.namespace(node).owner_of(name) is not module.namespace_of(space)
            and not isinstance(node.ctx, ast.Load)
        ):
            found.add(name)
    return found | BUILTINS | {"tape", "np", "tf"}


class Writer(Statements):
    uncalled: set[ast.AST]

    def gather(self, first: list[FirstCalls]) -> None:
        visits = [visit for trace in self.traces for visit in trace.visits]
        self.part_functions = {
            x.node: x for trace in self.traces for x in reversed(trace.calls) if x.part
        }
        self.call_methods: dict[ast.AST, list[str]] = {}
        for node, frame in self.part_functions.items():
            if frame.kind is Kind.NETWORK and isinstance(node, ast.FunctionDef):
                with self.edits.attempt():
                    self.call_methods[node] = self.call_method(node)
        for request in (each for each in self.requests if not each.is_for_building):
            with self.edits.attempt():
                self.entry(request)
        for calls in first:
            with self.edits.attempt():
                self._add_first_calls(calls)
        # Callees first, since they tell what their callers have to pass.
        for visit in sorted(visits, key=lambda each: -_depth(each)):
            with self.edits.attempt():
                self.leave(visit)
        self.define_kept_values()
        self._place_functions()
        self._note_dead_code(visits)
        self.demands.emptied = {
            x for x in self._calls if isinstance(x, ast.FunctionDef) and self._can_go(x)
        }
        self.demands.emptied |= {
            x.node for x in visits if isinstance(x.node, ast.If) and self._is_gone(x.node)
        }
        for frame in self.part_functions.values():
            self.class_name(frame)

    def _add_first_calls(self, calls: FirstCalls) -> None:
        anchor, is_before = calls.building.anchor, calls.building.is_before
        for at, line in enumerate(self.first_calls(calls)):
            line += "  # makes the weights" * (at == 0)
            order = -1 if is_before else 2, at
            self.edits.add(
                anchor.module, anchor.node, ("first call", at), line, order, is_after=not is_before
            )

    def _note_dead_code(self, visits: list[Visit]) -> None:
        needed = {
            x.node for each in self.requests for step in each.steps for x in with_branches(step)
        }
        for visit in (
            x for x in visits if x.is_step and x.node not in needed and not x.call.is_opaque
        ):
            named = [each for each in visit.writes.values() if each.aliases]
            owner = visit.call.owner
            if (
                named
                and isinstance(owner, Instance)
                and owner.cls.node in self.uncalled
                and Does.DECLARES in visit.does
                and self._is_public(named[0].name)
            ):
                raise visit.refuse(
                    f"nothing in sight runs `{named[0].name}`, which a user of this class may"
                )
            if Does.ASSIGNS in visit.does or named:
                self.edits.notes[visit.node] = visit.module, "Nothing ran this, so it is gone."

    def _is_public(self, name: str) -> bool:
        return not name.startswith("_")

    def is_emptied(self, function: ast.AST) -> bool:
        return function in self.known.emptied

    def keeps_signature(self, function: ast.AST) -> bool:
        """Whether callers that are out of sight may still pass a session."""
        calls = self.calls_of(function)
        module = calls[0].module
        name = (
            getattr(module.method_class(function), "name", "")
            if getattr(function, "name", "") == "__init__"
            else getattr(function, "name", "")
        )
        {each.site.func for each in calls if each.site}
        mentions = (
            x
            for each in self.project
            for x in (*each.names_by_id.get(name, ()), *each.nodes(ast.Attribute))
            if getattr(x, "attr", name) == name
            and isinstance(each.parent(x), ast.Call)
            and getattr(each.parent(x), "func", None) is x
        )
        others = {x.site.func for each in self.traces for x in each.calls if x.site}
        root = self.project.imports.root_of(module.path)
        is_package = any((root / each).exists() for each in ("setup.py", "setup.cfg"))
        return (
            is_package
            or any(each.site is None for each in calls)
            or any(x not in others for x in mentions)
            or any(name in each for each in self.project.unparsed.values())
        )

    def _can_go(self, function: ast.FunctionDef) -> bool:
        calls = self.calls_of(function)
        is_imported = any(
            x.name == function.name for module in self.project for x in module.nodes(ast.alias)
        )
        if (
            function.name.startswith("__")
            or is_imported
            or any(x.kind is not Kind.INLINE or x.site is None for x in calls)
        ):
            return False
        is_used = any(
            x.caller
            and x.site
            and not (
                isinstance(
                    x.module.parent(x.site)
                    if x.caller.module is x.module
                    else x.caller.module.parent(x.site),
                    ast.Expr,
                )
                or is_erased(x.caller.values.get(x.site))
            )
            for x in calls
        )
        had_work = any(self.edits.texts.get((x, "")) == "" for x in ast.walk(function))
        is_hook = sum(
            x.name == function.name for m in self.project for x in m.nodes(ast.FunctionDef)
        ) > 1 and not all(
            x.receiver
            and len(self.project.lineage(x.receiver.cls)) <= 2
            and not self.project.subclasses(x.receiver.cls)
            and self.project.base_names(x.receiver.cls) in ([], ["object"])
            for x in calls
        )
        return (
            had_work
            and not is_used
            and not is_hook
            and all(self._is_gone(x) or _is_docstring(x) for x in function.body)
        )

    def _is_gone(self, node: ast.stmt) -> bool:
        texts = self.edits.texts
        if self.edits.before.get(node) or self.edits.after.get(node) or (node, "stays") in texts:
            return False
        if isinstance(node, ast.FunctionDef):
            return (
                node in self.part_functions
                or node in self.demands.read
                or node in self.known.emptied
            )
        if (node, "whole") in texts:
            return not texts[node, ""]
        if isinstance(node, ast.With):
            return texts.get((node, "")) == "" and all(map(self._is_gone, node.body))
        if isinstance(node, ast.If | ast.For):
            inner = [*node.body, *node.orelse]
            return all(self._is_gone(x) or isinstance(x, ast.Pass) for x in inner) and any(
                map(self._is_gone, inner)
            )
        return texts.get((node, "")) == ""

    # Functions

    def _place_functions(self) -> None:
        self.methods: dict[ast.AST, dict[str, tuple[Module, Function]]] = defaultdict(dict)
        for function in sorted(self.functions.values(), key=lambda each: each.anchor.number):
            owner, module = function.owner, module_of(function.owner)
            is_compiled = any(
                x.is_compiled
                for x in self.functions.values()
                if x.name == function.name and kind_of(x.owner) is kind_of(owner)
            )
            decorator = f"@{self.step.tf(module)}.function" + "(reduce_retracing=True)" * (
                "," in function.lines[0] or (not is_object(owner) and "()" not in function.lines[0])
            )
            function.lines = [decorator] * is_compiled + function.lines
            if is_object(owner):
                self.methods[kind_of(owner)].setdefault(function.name, (module, function))[1]
                self.edits.agree(
                    module,
                    kind_of(owner),
                    "\n".join(x for x in function.lines if not x.lstrip().startswith("#")),
                    function.name,
                )
            else:
                anchor = function.anchor.unit
                self.edits.add(
                    module,
                    anchor.node,
                    function.name,
                    "\n".join(["", *function.lines, ""]),
                    (1, anchor.number * 0, len(self.edits.after[anchor.node])),
                    is_after=True,
                )

    # The files

    def apply(self) -> None:
        modules = {visit.module for trace in self.traces for visit in trace.visits}
        for module in (each for each in self.project if each in modules):
            self._apply_block(module, module.tree.body)
        for module, lines in self.edits.taken_lines.items():
            for line in sorted(lines):
                self.step.editor(module).remove_comments(range(line, line + 1))
        for node, (module, message) in self.edits.notes.items():
            self.step.note(module, node, message)

    def _editor(self, module: Module, node: ast.AST):  # type: ignore[no-untyped-def]
        if not self.project.editable(module):
            raise NotPlain(module, node, "it must change together with a file that was not named")
        return self.step.editor(module)

    def laid_out(self, module: Module, lines: Iterable[str], depth: int) -> str:
        """`depth` is the number of columns that will be in front of them."""
        unit, width, result = self.step.editor(module).unit, self._width(module), []
        for line in (
            x
            for each in lines
            for x in (each.split("\n") if '"""' not in each and "'''" not in each else [each])
        ):
            code = line.lstrip()
            margin = line[: len(line) - len(code)]
            comment = "".join(layout.comments(code)[-1:])
            code = code.removesuffix(comment).rstrip()
            room = width - depth - len(margin.expandtabs(4))
            broken = text.wrapped(code, room, unit) if code else ""
            if comment and code and ("\n" in broken or len(code) + len(comment) + 2 > room):
                result += [margin + comment, layout.indent(broken, margin)]
            else:
                result.append(layout.indent("  ".join(filter(None, (broken, comment))), margin))
        return "\n".join(result) + "\n"

    @functools.cache  # noqa: B019
    def _width(self, module: Module) -> int:
        return text.width_of(module)

    def _depth_of(self, module: Module, node: ast.stmt) -> int:
        around = [
            x
            for x in module.ancestors(node)
            if isinstance(x, ast.stmt)
            and not (isinstance(x, ast.With) and self.edits.texts.get((x, "")) == "")
        ]
        part = next((at for at, x in enumerate(around) if x in self.part_functions), None)
        return len(self.step.editor(module).unit.expandtabs(4)) * (
            len(around) if part is None else part + 2
        )

    def _apply_block(self, module: Module, block: list[ast.stmt]) -> None:
        for node in block:
            self._apply(module, node)

    def _apply(self, module: Module, node: ast.stmt) -> None:
        texts = self.edits.texts
        for lambda_ in (
            x
            for x in module.nodes(ast.Lambda)
            if (x, "lambda") in texts and module.statement(x) is node
        ):
            if texts[lambda_, "lambda"] != text.source(module, lambda_.body):
                if texts.get((node, ""), text.source(module, node)) != text.source(module, node):
                    raise NotPlain(
                        module, node, "a lambda and the statement around it both have to change"
                    )
                self._editor(module, node).replace(lambda_.body, texts[lambda_, "lambda"])
        if isinstance(node, ast.FunctionDef) and node in self.part_functions:
            self._make_class(module, node, self.part_functions[node])
            return
        if isinstance(node, ast.ImportFrom):
            self._change_import(module, node)
        if self._is_gone(node):
            self._remove(module, node)
            return
        before, after = (self.edits.beside(node, is_after=x) for x in (False, True))
        if after:
            self._quote_moved(module)
        new = texts.get((node, ""))
        is_simple = not hasattr(node, "body") or (node, "whole") in texts
        if is_simple and (
            before or after or (new is not None and new != text.source(module, node))
        ):
            self._replace(module, node, before, new, after)
            return
        if before:
            self._editor(module, node).insert_before(
                node, self.laid_out(module, map(self._flat, before), self._depth_of(module, node))
            )
        if after:
            self._editor(module, node).insert_after(
                node, self.laid_out(module, map(self._flat, after), self._depth_of(module, node))
            )
        self._apply_compound(module, node)

    def _change_import(self, module: Module, node: ast.ImportFrom) -> None:
        for alias in node.names:
            function = getattr(self.project.resolve(module, alias), "node", None)
            if function in self.part_functions:
                name = self.class_name(self.part_functions[function])
                if name in module.identifiers:
                    raise NotPlain(
                        module, node, f"the name `{name}` is taken in a file that needs it"
                    )
                self._editor(module, node).replace(alias, name)

    def _flat(self, lines: str) -> str:
        """A statement on one line, so that it can be laid out afresh. Several stay as they are."""
        try:
            body = ast.parse(lines).body
        except SyntaxError:
            body = []
        if len(body) != 1 or hasattr(body[0], "body"):
            return lines
        return "  ".join([text.one_line(lines), *layout.comments(lines.split("\n")[-1])])

    def _replace(
        self, module: Module, node: ast.stmt, before: list[str], new: str | None, after: list[str]
    ) -> None:
        editor, depth = self._editor(module, node), self._depth_of(module, node)
        if new is None or new == text.source(module, node):
            editor.insert_before(
                node, self.laid_out(module, map(self._flat, before), depth)
            ) if before else None
            editor.insert_after(
                node, self.laid_out(module, map(self._flat, after), depth)
            ) if after else None
        elif node in self.edits.moved and new == "":
            editor.remove(node)
            editor.forget_comments(node)
            editor.insert_before(
                node, self.laid_out(module, map(self._flat, [*before, *after]), depth)
            )
        else:
            editor.replace_statement(
                node,
                self.laid_out(module, map(self._flat, filter(None, [*before, new, *after])), depth),
            )

    def _remove(self, module: Module, node: ast.stmt) -> None:
        editor = self._editor(module, node)
        inner = [x for x in ast.walk(node) if isinstance(x, ast.stmt) and not hasattr(x, "body")]
        for part in (
            x
            for x in ast.walk(node)
            if isinstance(x, ast.FunctionDef) and x in self.part_functions and x is not node
        ):
            self._make_class(module, part, self.part_functions[part])
        editor.remove(node)
        for each in inner:
            if each in self.edits.moved or not any(
                x.is_step for x in self._visits_of.get(each, ())
            ):
                editor.forget_comments(each)
        if not any(
            x.is_step for each in inner for x in self._visits_of.get(each, ())
        ) and not self._heads_more(module, node):
            self.edits.taken_lines[module].update(text.lines_above(module, node))

    def _heads_more(self, module: Module, node: ast.stmt) -> bool:
        """Whether the comment above a statement that goes is about what follows it too."""
        if any(x.is_step for x in self._visits_of.get(node, ())) or not text.lines_above(
            module, node
        ):
            return False
        block = module.block(node)
        for earlier, later in itertools.pairwise(block[block.index(node) :]):
            if later.lineno > (earlier.end_lineno or 0) + 1:
                break
            if not self._is_gone(later):
                return True
        return text.is_banner(module, node)

    @functools.cached_property
    def _visits_of(self) -> dict[ast.AST, list[Visit]]:
        found = defaultdict(list)
        for visit in (each for trace in self.traces for each in trace.visits):
            found[visit.node].append(visit)
        return found

    def _apply_compound(self, module: Module, node: ast.stmt) -> None:
        texts = self.edits.texts
        if isinstance(node, ast.With) and (node, "") in texts:
            first, last = node.items[0], node.items[-1]
            span = (
                text.span(module, first.context_expr)[0],
                text.span(module, last.optional_vars or last.context_expr)[1],
            )
            if not texts[node, ""]:
                self._editor(module, node).unwrap(node)
            elif texts[node, ""] != module.text[slice(*span)]:
                self._editor(module, node).replace_span(span, texts[node, ""])
        if isinstance(node, ast.If | ast.While | ast.For) and (node, "head") in texts:
            test = node.iter if isinstance(node, ast.For) else node.test
            if not texts[node, "head"]:
                raise NotPlain(module, node, "Python tests or goes through a part of the graph")
            if texts[node, "head"] != text.source(module, test):
                self._editor(module, node).replace(test, texts[node, "head"])
        if isinstance(node, ast.FunctionDef) and self.calls_of(node):
            self._change_signature(module, node)
        if isinstance(node, ast.If) and node.orelse and all(map(self._is_gone, node.orelse)):
            self._drop_else(module, node)
            self._apply_block(module, node.body)
            return
        for name in ("body", "orelse", "finalbody"):
            self._apply_block(module, getattr(node, name, []))
        for handler in getattr(node, "handlers", ()):
            self._apply_block(module, handler.body)
        if isinstance(node, ast.ClassDef) and node in self.methods:
            self._add_methods(module, node)

    def _drop_else(self, module: Module, node: ast.If) -> None:
        starts = module.text.line_starts
        span = starts[node.body[-1].end_lineno or 0], starts[node.orelse[-1].end_lineno or 0]
        self._editor(module, node).replace_span(span, "")
        for each in node.orelse:
            self._editor(module, node).forget_comments(each) if any(
                x in self.edits.moved for x in ast.walk(each)
            ) else None

    def _change_signature(self, module: Module, node: ast.FunctionDef) -> None:
        calls, borrowed = self.calls_of(node), self.known.borrowed[node]
        extras = {
            tuple(self.extra_inputs(each).values()) for each in calls if each.kind is Kind.PURE
        }
        if len(extras) > 1:
            raise NotPlain(
                module, node, "a function uses different tensors from around it in different calls"
            )
        gone = self.gone_parameters(node) - borrowed.keys()
        if gone and self.keeps_signature(node):
            if not all(
                isinstance(each.arguments[name], Session) for each in calls for name in gone
            ):
                raise NotPlain(
                    module, node, "a function takes tensors from callers that are not all in sight"
                )
            gone = set()
        extra = [*extras.pop()] if extras else []
        if gone or borrowed or extra:
            names = [
                borrowed.get(x, x) + self._default(module, node, x)
                for x in self._all_parameters(node)
                if x not in gone
            ]
            has_defaults = any("=" in each for each in names) and not any(
                x.startswith("*") for x in names
            )
            self._set_head(
                module, node, node.name, [*names, *["*"] * bool(extra and has_defaults), *extra]
            )

    def _all_parameters(self, node: ast.FunctionDef) -> list[str]:
        accepted = node.args
        star = [f"*{accepted.vararg.arg}"] if accepted.vararg else ["*"] * bool(accepted.kwonlyargs)
        last = [f"**{accepted.kwarg.arg}"] if accepted.kwarg else []
        return [
            *(x.arg for x in positional(accepted)),
            *star,
            *(x.arg for x in accepted.kwonlyargs),
            *last,
        ]

    def _default(self, module: Module, node: ast.FunctionDef, name: str) -> str:
        arg = next(
            (x for x in ast.walk(node.args) if isinstance(x, ast.arg) and x.arg == name), None
        )
        annotation = f": {text.source(module, arg.annotation)}" if arg and arg.annotation else ""
        usual = defaults(node.args).get(name)
        return annotation + (
            f"{' = ' if annotation else '='}{text.source(module, usual)}" if usual else ""
        )

    def _set_head(
        self,
        module: Module,
        node: ast.FunctionDef,
        name: str,
        parameters: list[str],
        opening: Iterable[str] = (),
    ) -> None:
        editor = self._editor(module, node)
        start = text.span(module, node)[0]
        last = max(
            (
                text.span(module, x)[1]
                for x in (*ast.walk(node.args), *[node.returns] * bool(node.returns))
                if hasattr(x, "lineno")
            ),
            default=start,
        )
        end = last + len(text.up_to_colon(module.text[last : text.span(module, node.body[0])[0]]))
        returns = (
            f" -> {text.source(module, node.returns)}" if node.returns and name == node.name else ""
        )
        head = self.laid_out(
            module,
            [
                text.one_line(f"def {name}({', '.join(parameters)}){returns}:"),
                *(editor.unit + x for x in opening),
            ],
            self._depth_of(module, node),
        )
        editor.replace_span((start, end), layout.indent(head, editor.margin(node)).strip())

    def _quote_moved(self, module: Module) -> None:
        """So that the lines which the next edit brings keep their origins."""
        for statement in self.edits.moved:
            if module.parent(statement):
                self.step.editor(module).original(statement)

    def _method_texts(self, module: Module, kind: ast.AST) -> str:
        self._quote_moved(module)
        depth = len(self.step.editor(module).unit.expandtabs(4))
        return "".join(
            "\n" + self.laid_out(module, each.lines, depth)
            for _, each in self.methods.get(kind, {}).values()
        )

    def _add_methods(self, module: Module, cls: ast.ClassDef) -> None:
        builders = {x.anchor.call.node for _, x in self.methods[cls].values()}
        anchor = next((x for x in reversed(cls.body) if x in builders), None) or next(
            (x for x in cls.body if getattr(x, "name", "") == "__init__"), cls.body[-1]
        )
        self._editor(module, cls).insert_after(anchor, self._method_texts(module, cls))

    def _make_class(self, module: Module, node: ast.FunctionDef, frame: Call) -> None:
        editor, usual = self._editor(module, node), defaults(node.args)
        own, outside = self.constructor_parameters(frame), [*self.known.outside[node]]
        if any(
            isinstance(x, ast.Name)
            and module.namespace(x).function
            and module.bindings(x)
            and module.namespace(x).owner_of(x.id) is not module.globals
            for name in own
            if name in usual
            for x in ast.walk(usual[name])
        ):
            raise NotPlain(module, node, "a default of a function that makes layers is computed")
        names = [*(x for x in own if x not in usual), *outside, *(x for x in own if x in usual)]
        parameters = ["self", *(x + self._default(module, node, x) * (x in own) for x in names)]
        is_lazy, unit = node in self.known.lazy, editor.unit
        kept = [x for x in names if is_lazy or x in self.known.kept[node]]
        opening = [
            "super().__init__()",
            *(f"self.{self.name(frame, ('parameter', x), [x, f'{x}_value'])} = {x}" for x in kept),
        ]
        docstring = node.body[0] if _is_docstring(node.body[0]) else None
        if docstring:
            editor.remove(docstring)
        if is_lazy:
            inputs = [*self.call_parameters(node), *self.extra_inputs(frame).values()]
            read = {name for each in self.calls_of(node) for name in each.shapes_read}
            needed = inputs[: max(map(inputs.index, read)) + 1]
            self._set_head(module, node, "build", ["self", *(f"{x}_shape" for x in needed)])
        else:
            self._set_head(module, node, "__init__", parameters, opening)
        self._apply_block(module, node.body[bool(docstring) :])
        top = next(x for x in (node, *module.ancestors(node)) if module.parent(x) is module.tree)
        assert isinstance(top, ast.stmt)
        depth = len(unit.expandtabs(4))

        def whole() -> str:
            made = editor.statement_text(node, with_comments=False)
            made = made[made.index("def ") :] if node.decorator_list else made
            start = (
                self.laid_out(
                    module,
                    [f"def __init__({', '.join(parameters)}):", *(unit + x for x in opening), ""],
                    depth,
                )
                * is_lazy
            )
            described = (
                layout.dedent(
                    editor.margin(docstring) + text.source(module, docstring),
                    editor.margin(docstring),
                )
                + "\n\n"
                if docstring
                else ""
            )
            call = (
                "\n" + self.laid_out(module, self.call_methods[node], depth)
                if node in self.call_methods
                else ""
            )
            body = (
                described + start + made.rstrip() + "\n" + call + self._method_texts(module, node)
            )
            comments = "".join(f"{x}\n" for x in text.comments_above(module, node))
            base = self.spelled(
                module, "tf.keras.layers.Layer" if self.is_layer(node) else "tf.Module"
            )
            return (
                f"{comments}class {self.class_name(frame)}({base}):\n{layout.indent(body, unit)}"
                + "\n\n" * (top is not node)
            )

        editor.remove(node, with_comments=True)
        editor.insert_above(top, whole) if top is not node else editor.insert_before(top, whole)


def _depth(visit: Visit) -> int:
    return 1 + _depth(visit.call.caller) if visit.call.caller else 0


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
