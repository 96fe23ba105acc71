"""Adds the calls of the pilot to one file's syntax tree."""

import ast
import contextlib
import functools
import re
from typing import Any, Dict, Iterator, List, Optional, Tuple

from ..context import project_path
from ..stand_ins import python2
from ..stand_ins.refits import label_of
from . import BATCH_SIZE, LARGE, LOWERED, PATH, keras_calls
from .sites import (
    Site,
    caught_name,
    head_lines,
    is_generator,
    literal,
    names_bound,
    numbered_statements,
    reads_a_file,
    statements_at,
)
from .tolerance import Construct

PILOT = "_verifier_pilot"
NUMPY, NUMERICAL = ("np", "numpy"), ("math", "scipy", "signal", "csv")
LENGTHS_OF_FIT = ("epochs", "nb_epoch", "steps_per_epoch")
LENIENT_BUILTINS = ("len", "int", "float")
WIDTH_NAME = re.compile(
    r"(?i)(n|num|nb)_?(act|feat|state|obs|input|output|class|word|item|user)[a-z]*|.*_dim"
    r"|(vocab[a-z]*|state|action|obs[a-z]*|input|output|feature)_size"
)
SIZE_NAME = re.compile(r"(?i).*(size|len|length|count)|(n|num|nb|max)_.*")
ARRAY_MAKERS = ("to_categorical", "pad_sequences", "ragged_array", "lfilter")
# The language and libraries catch what these raise.
PROTOCOL_METHODS = ("__getattr__", "__getattribute__", "__getitem__", "__next__", "__len__")
SIMPLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.Return, ast.Assert, ast.Delete)
IMPORTS = (ast.Import, ast.ImportFrom)
HEADS = {ast.If: "test", ast.For: "iter"}


class Instrumenter(ast.NodeTransformer):
    def __init__(self, instruments: Any, tree: ast.AST, filename: str, source: Any) -> None:
        self._instruments = instruments
        self._source = source
        self._statement: Any = None
        self._path = path = project_path(filename) or ""
        self._owners: List[Any] = []
        self._sites: Dict[ast.AST, Site] = {}
        # The label of each expression that is fed, or is given where the original fed it.
        self._fed: Dict[ast.AST, str] = {}
        self._made_up: Dict[ast.AST, str] = {}
        self._halt: Any = None
        kept = instruments.shared.get(path)
        for number, node in enumerate(numbered_statements(tree)):
            original = number if kept is None else kept.get(str(number))
            self._halt = node if instruments.halt == [path, number] else self._halt
            for route, key in instruments.feeds.get(path, {}).get(str(number), ()):
                with contextlib.suppress(AttributeError, IndexError):  # a forced test has lost it
                    self._made_up[functools.reduce(_part, route, node)] = key
            if original is None:
                instruments.changed_lines.update((filename, line) for line in head_lines(node))
                self._fed.update(self._feeds_in(node))
            else:
                site = self._sites[node] = Site("{}#{}".format(path, original), path, node)
                instruments.sites[site.name] = site
        for statement, site in self._sites.items():
            site.find_exits(statement, self._sites)
            if isinstance(statement, ast.For):
                site.spare_first_turn(statement, self._sites)

    def _feeds_in(self, statement: Any) -> Iterator[Tuple[ast.AST, str]]:
        is_original, refits = self._instruments.is_original, self._instruments.refits
        for node in ast.walk(statement) if isinstance(statement, SIMPLE) else ():
            given = node.values if isinstance(node, ast.Dict) else []
            if isinstance(node, ast.Call) and not is_original:
                given = [*node.args, *(each.value for each in node.keywords)]
            labelled = ((each, label_of(each)) for each in given)
            yield from (x for x in labelled if is_original or refits.is_wanted(x[1]))

    def visit(self, node: Any) -> Any:
        label = self._fed.pop(node, None)
        if label is not None:
            call = _call("fed", label, at=node)
            call.args.append(self.visit(node))
            return call
        key = self._made_up.pop(node, None)
        if key is not None:
            call = statements_at("{}.made_up({!r}, lambda: 0)".format(PILOT, key), node)[0].value
            call.args[1].body = self.visit(node)
            return call
        if node is self._halt:
            self._halt, halt = None, statements_at(PILOT + ".halt()", node)
            visited = self.visit(node)
            return halt + (visited if isinstance(visited, list) else [visited])
        is_owner = isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef))
        self._owners += [node] * is_owner
        self._statement = node if isinstance(node, ast.stmt) else self._statement
        names = names_bound(node) if node in self._sites else []
        if any(name.rpartition(".")[2] in self._instruments.lowered for name in names):
            _lower(node)  # while it is still a literal on both sides
        node = super().visit(node)
        del self._owners[len(self._owners) - is_owner :]
        if not isinstance(node, ast.stmt) or is_owner:
            return node
        site = self._sites.get(node)
        if site is None:
            return self._changed(node)
        if isinstance(node, IMPORTS) or self._instruments.is_script:
            return self._steered(node, site)
        return node

    def visit_Call(self, node: Any) -> Any:
        operands = [each for each in node.args if not isinstance(each, ast.Starred)]
        python2.rename_iterator(node)
        self.generic_visit(node)
        if self._instruments.fits_briefly and getattr(node.func, "attr", "").startswith("fit"):
            for keyword in (each for each in node.keywords if each.arg in LENGTHS_OF_FIT):
                keyword.value = statements_at("2", node)[0].value
        root = node.func
        while isinstance(root, ast.Attribute):
            root = root.value
        name = getattr(root, "id", "")
        is_numpy = name in NUMPY and not getattr(node.func, "attr", "").startswith("save")
        is_helper = getattr(node.func, "attr", name) in ARRAY_MAKERS
        is_builtin = root is node.func and name in LENIENT_BUILTINS
        is_numerical = root is not node.func and name in NUMERICAL
        if is_numpy or is_helper or is_builtin or is_numerical:
            node.func = self._tolerant("lenient", node, operands, node.func)
        elif getattr(node.func, "attr", "") in ("now", "utcnow"):
            node.func = _call("dated", node.func, at=node)
        elif getattr(node.func, "attr", "") in keras_calls.METHODS:
            node.func = _call("on_model", node.func, at=node)
        return node

    def visit_Try(self, node: Any) -> Any:
        self.generic_visit(node)
        for handler in node.handlers:
            if [self._path, caught_name(handler)] == self._instruments.raised:
                error = _call("error", handler.type or ast.Name("Exception", ast.Load()), at=node)
                node.body.append(ast.copy_location(ast.Raise(error, None), node))
            elif handler.type is not None:
                handler.type = _call("catchable", handler.type, at=handler)
        return node

    def visit_Compare(self, node: Any) -> Any:
        if self._instruments.is_original and _tests_for_tensor_class(node):
            node.left.func = statements_at(PILOT + ".class_in_tf1", node)[0].value
        return self.generic_visit(node)

    def visit_BinOp(self, node: Any) -> Any:
        if self._instruments.is_original:
            python2.list_views(node)
        operands = [node.right]
        is_formatting = isinstance(node.op, ast.Mod) and isinstance(literal(node.left), str)
        self.generic_visit(node)
        if is_formatting:
            return self._tolerant("formatted", node, operands, node.left, node.right)
        return node

    def _tolerant(self, method: str, construct: Any, operands: List[Any], *arguments: Any) -> Any:
        constructs = self._instruments.constructs
        text = "{}.{}({})".format(PILOT, method, len(constructs))
        constructs.append(Construct(self._path, self._source, construct, operands))
        call = statements_at(text, construct)[0].value
        call.args += arguments
        return call

    def visit_Assign(self, node: Any) -> Any:
        self.generic_visit(node)
        target = node.targets[0]
        name = getattr(target, "id", "") or getattr(target, "attr", "")
        if BATCH_SIZE.fullmatch(name) and self._instruments.is_original:
            node.value = _call("batch_size", node.value, at=node)
        elif self._instruments.fills_sizes and _is_a_computed_size(name, node.value):
            node.value = _call("size", node.value, at=node)
        elif WIDTH_NAME.fullmatch(name) and literal(node.value) is None:
            node.value = _call("width", node.value, at=node)
        return node

    def visit_Subscript(self, node: Any) -> Any:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Store):
            whole = self._statement
            is_alone = getattr(whole, "targets", None) == [node] or isinstance(whole, ast.AugAssign)
            operands = [whole.value] if is_alone else []
            node.value = self._tolerant("storing", whole, operands, node.value)
        elif self._instruments.is_forced and isinstance(node.ctx, ast.Load):
            node.value = _call("settings", node.value, at=node)
        return node

    def _changed(self, node: Any) -> List[ast.stmt]:
        if not (isinstance(node, ast.Assign) and self._instruments.is_script):
            return [node]
        owner = ".".join(each.name for each in self._owners)
        where = "{}() in {}".format(owner, self._path) if owner else self._path
        if not reads_a_file(node):
            return self._noting_results(node, where)
        site = Site("{} of {}".format(", ".join(names_bound(node)), where), self._path, node)
        self._instruments.sites[site.name], site.is_changed = site, True
        return self._steered(node, site)

    def _noting_results(self, node: Any, where: str) -> List[ast.stmt]:
        """A changed assignment may be a run site, and its names hold the run's results."""
        notes = [
            "{}.assigned({!r}, {})".format(PILOT, "{} of {}".format(name, where), name)
            for name in names_bound(node)
            if name != "_"
        ]
        return [
            *statements_at(PILOT + ".assigning()", node),
            node,
            *statements_at("\n".join(notes), node),
        ]

    def _steered(self, node: Any, site: Site) -> List[ast.stmt]:
        before: List[ast.stmt] = []
        holder, field = node, HEADS.get(type(node))
        if isinstance(node, ast.With):
            holder, field = node.items[0], "context_expr"
        if isinstance(node, ast.If):
            before = statements_at("\n".join(self._path_assignments(node.test)), node)
        if field is not None:
            hold = "test" if isinstance(node, ast.If) else "hold"
            held = ast.copy_location(ast.Expr(_call(hold, getattr(holder, field), at=node)), node)
            before += self._skippable(held, site, "{}.{}({{}})".format(PILOT, hold))
            setattr(holder, field, _call("held", at=node))
        if isinstance(node, ast.If) and site.is_branch:
            node.test = _call("branch", site.name, at=node)
        elif isinstance(node, (ast.For, ast.While)) and not is_generator(node):
            if isinstance(node, ast.For):
                node.iter = _call("over", at=node)
            else:
                is_negated = isinstance(getattr(node.test, "op", None), ast.Not)
                subject = vars(node.test)["operand"] if is_negated else node.test
                test = _call("goes_on_unless" if is_negated else "goes_on", subject, at=node)
                node.test = ast.BoolOp(ast.And(), [_call("turn", at=node), test])
            block: Any = statements_at("with {}.loop({!r}): pass".format(PILOT, site.name), node)[0]
            block.body, node = [node], block
        elif isinstance(node, ast.While):
            node.test = ast.BoolOp(ast.And(), [_call("spin", at=node), node.test])
        elif isinstance(node, SIMPLE + IMPORTS) and site.can_fail:
            instead = ["return {}"] if isinstance(node, ast.Return) else []
            instead += [name + " = {}" for name in names_bound(node)]
            blocks = self._skippable(node, site, "; ".join(instead) or "pass")
            _store_instead(node, blocks[0], site)
            return blocks
        return [*before, node]

    def _path_assignments(self, test: Any) -> Iterator[str]:
        own = {getattr(x, "arg", None) for owner in self._owners[-1:] for x in ast.walk(owner)}
        for name in self._instruments.paths:
            if ast.dump(ast.parse(name, mode="eval").body) in map(ast.dump, ast.walk(test)):
                target = name if "." in name or name in own else "globals()[{!r}]".format(name)
                yield "{} = {} or {!r}".format(target, name, PATH)

    def _skippable(self, node: Any, site: Site, instead: str) -> List[ast.stmt]:
        """`instead` is run if the statement fails, with an unknown value in each `{}`."""
        if self._owners and self._owners[-1].name in PROTOCOL_METHODS:
            return [node]
        unknown = "{}.unknown({!r})".format(PILOT, site.name)
        text = "try: pass\nexcept Exception:\n if not {}.skips({!r}): raise\n {}"
        block: Any = statements_at(
            text.format(PILOT, site.name, instead.replace("{}", unknown)), node
        )[0]
        block.body = [node]
        return [block]


def _store_instead(node: Any, block: Any, site: Site) -> None:
    """An item whose value fails is unknown too, or a feed would be missing."""
    is_item = isinstance(node, ast.Assign) and [*map(type, node.targets)] == [ast.Subscript]
    if is_item and block is not node:
        text = "try: _ = {}.unknown({!r})\nexcept Exception: pass".format(PILOT, site.name)
        attempt = statements_at(text, node)[0]
        attempt.body[0].targets = node.targets
        block.handlers[0].body.append(attempt)


def _is_a_computed_size(name: str, value: Any) -> bool:
    return bool(SIZE_NAME.fullmatch(name) or WIDTH_NAME.fullmatch(name)) and literal(value) is None


def _part(whole: Any, step: Any) -> Any:
    return whole[step] if isinstance(step, int) else getattr(whole, step)


def _tests_for_tensor_class(node: Any) -> bool:
    is_type = getattr(getattr(node.left, "func", None), "id", "") == "type"
    return is_type and any(
        getattr(x, "attr", "") == "Tensor" for x in ast.walk(node.comparators[0])
    )


def _lower(assignment: Any) -> None:
    value = literal(getattr(assignment, "value", None))
    if type(value) in (int, float) and value >= LARGE:
        assignment.value = statements_at(repr(type(value)(LOWERED)), assignment)[0].value


def _call(method: str, argument: Any = None, at: Optional[ast.AST] = None) -> Any:
    text = repr(argument) if isinstance(argument, str) else ""
    call = statements_at("{}.{}({})".format(PILOT, method, text), at)[0].value
    call.args += [argument] if isinstance(argument, ast.AST) else []
    return call
