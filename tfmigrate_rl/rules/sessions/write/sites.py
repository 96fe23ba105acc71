"""Write each run as a call."""

import ast
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from tfmigrate_rl.editing import layout as text_layout
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.assignments import Ops
from tfmigrate_rl.rules.sessions.flow.containers import many_inputs
from tfmigrate_rl.rules.sessions.flow.feeds import key_name
from tfmigrate_rl.rules.sessions.flow.records import Run
from tfmigrate_rl.rules.sessions.flow.values import NONE, Map, Tensor, TfObject, tensors
from tfmigrate_rl.rules.sessions.plan.functions import Function
from tfmigrate_rl.rules.sessions.plan.program import Program
from tfmigrate_rl.rules.sessions.plan.races import race_in
from tfmigrate_rl.rules.sessions.plan.requests import Request
from tfmigrate_rl.rules.sessions.plan.runs import Piece, Site, Way, fed_tensors
from tfmigrate_rl.rules.sessions.plan.slices import Slice, out_of_reach
from tfmigrate_rl.rules.sessions.syntax import is_alone, is_inert
from tfmigrate_rl.rules.sessions.write.layouts import Layout
from tfmigrate_rl.rules.sessions.write.names import Names

_SUMMARIES_APART = (
    "Each of these merged summaries now holds only those of its own object. "
    "In TF1 one could repeat those of another."
)


@dataclass(frozen=True)
class _Call:
    function: str
    args: tuple[tuple[str, ast.expr], ...]
    """Each with what comes before it: nothing, `name=` or `**`."""


def spelled_keys(run: Run) -> dict[Tensor, ast.expr] | None:
    """The feeds that the run itself lists, unless they have to stay a dict."""
    if not isinstance(run.feed_node, ast.Dict):
        return None if run.feed_node else {}
    keys = {node: many_inputs(key) or key for node, key in run.keys.items()}
    pairs = zip(run.feed_node.keys, run.feed_node.values, strict=True)
    found = {keys[key]: value for key, value in pairs if key}
    fed = [key for feed in run.feeds if isinstance(feed, Map) for key, _ in feed.entries]
    is_plain = all(isinstance(key, Tensor) and fed.count(key) < 2 for key in found)
    return found if is_plain else None  # type: ignore[return-value]


def needs_keywords(run: Run) -> bool:
    return spelled_keys(run) is None or None in getattr(run.feed_node, "keys", ())


class Sites:
    def __init__(
        self,
        step: Step,
        program: Program,
        names: Names,
        layouts: dict[Function, Layout],
        resets: set[ast.Call],
    ) -> None:
        self._step, self._program, self._names = step, program, names
        self._layouts, self._resets = layouts, resets
        self.consumed: set[ast.AST] = set()
        """The keys of feed dicts that have become arguments."""

    def write(self, sites: list[Site]) -> None:
        first = sites[0]
        run, editor = first.run, self._step.editor(first.run.module)
        calls = self._agreed(sites)
        if spelled_keys(run) is not None:
            self.consumed.update(run.keys)
        self._step.fixed(run.module, run.call, "this run becomes a call")
        if note := next(filter(None, map(race_in, sites)), None):
            self._step.note(run.module, run.call, note)
        if any(x.part and any(out_of_reach(x.part, fed_tensors(run))) for x in first.pieces):
            self._step.note(run.module, run.call, _SUMMARIES_APART)
        pieces = [*{piece.elements[0]: piece for piece in first.pieces}.values()]
        if run.feed_node and len(calls) > 1 and not is_inert(run.feed_node):
            self._program.needs.edits.hoists[run.feed_node] = run.module
            raise Declined(run.module, run.call, refusals.TANGLED, "the feeds are needed twice")
        texts = {piece: self._piece(first, piece, calls.get(piece.elements[0])) for piece in pieces}
        statement = run.module.statement(run.call)
        if first.targets is None:
            editor.replace(run.call, lambda _: _expression(run, texts))
        elif not (
            kept := {
                k: v for k, v in texts.items() if v is not None or k.elements[0] in first.targets
            }
        ):
            editor.remove(statement)
        else:
            editor.replace(statement, lambda _: self._statements(first, kept))

    def _agreed(self, sites: list[Site]) -> dict[ast.expr, _Call]:
        """The calls, which must be written alike whatever the run is given."""
        run = sites[0].run
        outlines = {
            frozenset((piece.way, *piece.elements, None, *piece.returned) for piece in site.pieces)
            for site in sites
        }
        for by_name in (False, True) if len(outlines) == 1 else ():
            found: dict[ast.expr, set[_Call]] = {}
            for site in sites:
                for piece in filter(lambda each: each.request, site.pieces):
                    call = self._call(site.run, piece, by_name)
                    found.setdefault(piece.elements[0], set()).add(call)
            if all(len(each) == 1 for each in found.values()):
                return {element: each.pop() for element, each in found.items()}
        message = "it runs different things each time, which no one call can stand for"
        raise Declined(run.module, run.call, refusals.UNKNOWN_FETCH, message)

    def _call(self, run: Run, piece: Piece, by_name: bool) -> _Call:
        assert piece.request and piece.part
        function = self._names.reach(piece.request, piece.handles)
        names = self._parameters(run, piece.request, piece.part)
        spelled = spelled_keys(run)
        if needs_keywords(run) and (name := _ambiguous_name(run, names)):
            if isinstance(run.feed_node, ast.Name) and self._is_just_above(run, run.feed_node):
                self._program.needs.edits.substitutions[run.feed_node] = run.module
            raise _ambiguous(run, name)
        if spelled is None:
            assert run.feed_node
            return _Call(function, (("**", run.feed_node),))
        given = {k: v for k, v in spelled.items() if k in names or by_name or not is_inert(v)}
        is_ordered = [*given] == [*names] or sum(not is_inert(x) for x in given.values()) < 2
        if given.keys() == names.keys() and is_ordered and not by_name and not needs_keywords(run):
            return _Call(function, tuple(("", given[key]) for key in names))
        spare = {key: key_name(key) + "_" * (key_name(key) in names.values()) for key in given}
        args = [(f"{names.get(key, spare[key])}=", value) for key, value in given.items()]
        pairs = zip(
            getattr(run.feed_node, "keys", ()), getattr(run.feed_node, "values", ()), strict=True
        )
        return _Call(function, (*args, *(("**", value) for key, value in pairs if key is None)))

    def _is_just_above(self, run: Run, feeds: ast.Name) -> bool:
        """Whether the dict can be written in the run, where its keys need no names."""
        module, literal = run.module, run.module.value(feeds)
        statement = module.statement(feeds)
        block = module.block(statement)
        return (
            isinstance(literal, ast.Dict)
            and is_inert(literal)
            and isinstance(statement, ast.Assign | ast.Expr | ast.Return)
            and statement.value is run.call
            and block[: block.index(statement)][-1:] == [module.parent(literal)]
            and module.uses(module.namespace(feeds), feeds.id) == [feeds]
        )

    def _parameters(self, run: Run, request: Request, part: Slice) -> dict[Tensor, str]:
        layout = self._layouts[self._names.of_request[request.final]]
        own = dict(zip(request.params, layout.params, strict=True))
        if not any(ref.is_rest for ref in own):
            return dict(zip(part.params, layout.params, strict=True))
        theirs: dict[Tensor, str] = {}
        for call, inner in zip(request.imports, part.imports, strict=True):
            if any(ref.is_rest for ref in call.args):
                theirs |= self._parameters(run, self._program.requests.imported[inner], inner)
        refs = {each: self._program.sheets.ref(part.frame, each) for each in part.params}
        names = {each: theirs[each] if ref.is_rest else own[ref] for each, ref in refs.items()}
        for name, count in Counter(names.values()).items():
            if count > 1:
                raise _ambiguous(run, f"`{name}`")
        return names

    def _piece(self, site: Site, piece: Piece, call: _Call | None) -> Callable[[int], str] | None:
        """Its text, given the column at which it starts. None if there is nothing to do."""
        run, element = site.run, piece.elements[0]
        editor = self._step.editor(run.module)
        is_dropped = site.targets is not None and element not in site.targets
        if piece.way is Way.RESET and (
            run.call not in self._resets or not getattr(piece.value, "origins", True)
        ):
            return None
        if piece.way in (Way.RESET, Way.ACTION):
            return lambda _: f"{editor.operand(element)}()"
        if call and piece.way is Way.CALL:
            return lambda column: self._call_text(run, call, column)
        if call and piece.way is Way.EACH:
            each = _Call("function", call.args)
            return lambda _: (
                f"[{self._call_text(run, each, 0)} for function in {editor.text(element)}]"
            )
        if call:
            editor.replace(piece.handles[0].node, lambda _: self._call_text(run, call, 0))
        ops = Ops(self._step.project, run.module)
        if is_dropped and isinstance(element, ast.Name | ast.Attribute):
            is_op = ops.is_op(ops.origin(element)) or ops.is_op_list(element)
            if isinstance(element, ast.Name) and is_op and ops.is_only_use(element):
                ops.execute_where_built(editor, element)
            return None
        if (
            is_dropped
            and ops.is_op(element)
            and is_alone(run.module, run.module.statement(element))
        ):
            margin = editor.margin(run.call)
            return lambda _: text_layout.indent(ops.as_statements(editor, element), margin).strip()
        if is_dropped:
            return lambda _: editor.text(element)
        is_state = isinstance(piece.value, TfObject) and any(x.node is element for x in run.fetches)
        if is_state or ops.is_assignment(element):
            return lambda _: f"{editor.operand(element)}.numpy()"
        return lambda _: f"{self._step.support(run.module, 'to_numpy')}({editor.text(element)})"

    def _call_text(self, run: Run, call: _Call, column: int) -> str:
        editor = self._step.editor(run.module)
        margin, args = editor.margin(run.call), []
        for prefix, node in call.args:
            text = editor.operand(node) if prefix == "**" else editor.text(node)
            text = (
                f"({text})"
                if isinstance(node, ast.Tuple | ast.GeneratorExp) and text[0] != "("
                else text
            )
            args.append(
                f"**({text} or {{}})" if prefix == "**" and NONE in run.feeds else prefix + text
            )
        inside = [comment for text in args for comment in text_layout.comments(text)]
        remarks = [x for x in text_layout.comments(editor.original(run.call)) if x not in inside]
        if not remarks:
            return text_layout.call(
                call.function, args, column=column, margin=margin, unit=editor.unit
            )
        lines, rows = run.module.text.split("\n"), []
        for text, (_, node) in zip(args, call.args, strict=True):
            own = next((x for x in remarks if lines[(node.end_lineno or 1) - 1].endswith(x)), None)
            remarks = [each for each in remarks if each is not own]
            rows.append(f"{text},  {own}" if own else f"{text},")
        inner = "".join(f"{margin}{editor.unit}{row}\n" for row in remarks + rows)
        return f"{call.function}(\n{inner}{margin})"

    def _statements(self, site: Site, texts: dict[Piece, Callable[[int], str] | None]) -> str:
        editor, targets = self._step.editor(site.run.module), site.targets or {}
        margin, lines = editor.margin(site.run.call), []
        for piece, text in texts.items():
            returned = piece.returned if piece.way is Way.CALL else piece.elements
            names = [editor.text(targets[each]) for each in returned if each in targets]
            head = f"{', '.join(names)} = " if names else ""
            lines.append(head + (text(len(margin + head)) if text else "None"))
        statement = site.run.module.statement(site.run.call)
        return (f"\n{margin}" if statement.col_offset == len(margin) else "; ").join(lines)


def _ambiguous_name(run: Run, names: dict[Tensor, str]) -> str | None:
    """A dict that is unpacked has to call each input what the function calls it."""
    for feed in (each for each in run.feeds if isinstance(each, Map)):
        keys = [tensors(key) for key, _ in feed.entries]
        for options in keys:
            name, mine = key_name(options[0]), [names[each] for each in options if each in names]
            is_taken = name in names.values() and not mine
            rivals = [x for x in keys if key_name(x[0]) == name and set(x).isdisjoint(options)]
            if not name or is_taken or any(each != name for each in mine) or (mine and rivals):
                return f"`{name}`"
    return None


def _ambiguous(run: Run, name: str) -> Declined:
    message = f"two of its inputs go by the name {name}"
    return Declined(run.module, run.call, refusals.UNKNOWN_FEED, message)


def _expression(run: Run, texts: dict[Piece, Callable[[int], str] | None]) -> str:
    parts = {piece: text(run.call.col_offset) if text else "None" for piece, text in texts.items()}
    first = next(iter(parts), None)
    if first and len(parts) == 1 and (first.way is Way.CALL or first.elements == [run.node]):
        return parts[first]
    joined = ", ".join(
        f"*{text}" if len(piece.elements) > 1 else text for piece, text in parts.items()
    )
    return f"({joined},)" if isinstance(run.node, ast.Tuple) else f"[{joined}]"
