"""Small rewrites that change nothing, and give each tensor that needs one a statement."""

import ast
import builtins
import itertools
import keyword
import re

from tfmigrate_rl.analysis.module import Comprehension, Module
from tfmigrate_rl.editing.brackets import standalone
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions.extent import unit_of
from tfmigrate_rl.rules.sessions.flow.needs import Edits
from tfmigrate_rl.rules.sessions.naming import base_name, identifiers_in, unique
from tfmigrate_rl.rules.sessions.reshaping import reshape_runs
from tfmigrate_rl.rules.tf1_words import TF1_WORDS

_MAY_SKIP = ast.Lambda | Comprehension | ast.IfExp | ast.BoolOp
_VERBS = re.compile(r"^_*((build|create|make|get|define|add|init|setup)_)?")


def prepare(step: Step, edits: Edits, units: set[ast.AST]) -> None:
    """The program is followed again afterwards, so edits inside of others can wait."""

    def is_wanted(module: Module, node: ast.AST) -> bool:
        return step.project.editable(module) and unit_of(module, node)[1] in units

    done: set[ast.AST] = set()
    taken: dict[ast.AST, set[str]] = {}
    for use, (module, callback) in edits.callbacks.items():
        if is_wanted(module, use):
            _call_from_lambda(step, module, use, callback)
    if step.texts() or reshape_runs(step, edits, is_wanted):
        return
    for node, module in edits.hoists.items():
        if module.parent(node) and is_wanted(module, node) and _can_precede(module, node):
            statement = module.statement(node)
            is_inner = any(each in edits.hoists for each in module.ancestors(node))
            if not is_inner and isinstance(node, ast.expr):
                done.add(statement)
                scope = module.function(node) or module.tree
                used = taken.setdefault(scope, identifiers_in(ast.walk(scope)))
                wanted = _name_for(module, node)
                if scope is module.tree and step.is_starred(module, wanted):
                    used.add(wanted)
                used.add(name := unique(wanted, used | set(module.globals.bindings)))
                _hoist(step, module, node, name)
    for statement, (module, branch) in edits.moves.items():
        compound = _head_of_chain(module, branch)
        if (
            is_wanted(module, statement)
            and statement not in done
            and _can_move(module, statement, compound)
        ):
            editor = step.editor(module)
            editor.insert_above(compound, editor.statement_text(statement))
            editor.remove(statement, with_comments=True)
    for node, module in edits.identities.items():
        if is_wanted(module, node) and module.statement(node) not in done:
            step.editor(module).replace(node, f"{step.tf(module)}.identity({{}})".format)
    for loop, module in edits.joins.items():
        match loop.body:
            case [ast.Expr(ast.Call(run)), *_] if is_wanted(module, loop):
                editor = step.editor(module)
                text = f"{editor.original(run)}({editor.original(loop.iter)})"
                editor.replace_statement(loop, text)
    for use, module in edits.substitutions.items():
        value = module.value(use)
        if value and is_wanted(module, use) and module.statement(use) not in done:
            editor = step.editor(module)
            text = editor.original(value)
            editor.replace(
                use, f"({text})" if isinstance(value, ast.Tuple) and text[0] != "(" else text
            )
            editor.remove(module.statement(value))


def _hoist(step: Step, module: Module, node: ast.expr, name: str) -> None:
    editor = step.editor(module)
    text = standalone(editor.original(node))
    from_margin = text.replace("\n" + editor.margin(module.statement(node)), "\n")
    editor.insert_before(module.statement(node), f"{name} = {from_margin}")
    if isinstance(statement := module.statement(node), ast.AugAssign) and statement.target is node:
        operator = ast.unparse(ast.BinOp(ast.Name(name), statement.op, ast.Name("{}")))
        value = statement.value
        editor.replace(statement, lambda _: f"{text} = {operator.format(editor.operand(value))}")
    else:
        editor.replace(node, name)


def _call_from_lambda(
    step: Step, module: Module, node: ast.expr, callback: ast.FunctionDef
) -> None:
    """Then there is a call, which can be given the tensors that the callback reads."""
    editor = step.editor(module)
    names = [each.arg for each in callback.args.args[isinstance(node, ast.Attribute) :]]
    listed = ", ".join(names)
    editor.replace(node, f"{f'lambda {listed}'.strip()}: {editor.original(node)}({listed})")


def _can_precede(module: Module, node: ast.AST) -> bool:
    """Whether its statement evaluates it once, and surely."""
    statement = module.statement(node)
    between = itertools.takewhile(lambda outer: outer is not statement, module.ancestors(node))
    if node is statement or any(isinstance(outer, _MAY_SKIP) for outer in between):
        return False
    match statement:
        case ast.Assign([ast.Name(), *_], value) | ast.Expr(value):
            return value is not node  # which has a statement of its own already
        case ast.If():
            return getattr(module.parent(statement), "orelse", None) != [statement]
    return not isinstance(statement, ast.While)


def _head_of_chain(module: Module, statement: ast.stmt) -> ast.stmt:
    """Nothing can go right above an `elif`."""
    outer = module.parent(statement)
    if isinstance(outer, ast.If) and outer.col_offset == statement.col_offset:
        return _head_of_chain(module, outer)
    return statement


def _can_move(module: Module, statement: ast.stmt, compound: ast.stmt) -> bool:
    outer = [*module.ancestors(statement)]
    if any(isinstance(each, ast.For | ast.While) for each in outer[: outer.index(compound) + 1]):
        return False
    stored = [
        ast.unparse(x) for x in ast.walk(compound) if isinstance(getattr(x, "ctx", 0), ast.Store)
    ]
    named = [x for x in ast.walk(statement) if isinstance(x, ast.Name | ast.Attribute)]
    return all(stored.count(ast.unparse(x)) <= isinstance(x.ctx, ast.Store) for x in named)


def _name_for(module: Module, node: ast.expr) -> str:
    parent, statement = module.parent(node), module.statement(node)
    called = ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else ""
    if isinstance(parent, ast.keyword) and parent.arg:
        wanted = TF1_WORDS.get(parent.arg, parent.arg)
    elif isinstance(parent, ast.Dict) and node in parent.values:
        wanted = str(getattr(parent.keys[parent.values.index(node)], "value", ""))
    elif isinstance(node, ast.Attribute):
        wanted = base_name(node)
    elif isinstance(node, ast.Dict):
        wanted = "feeds"
    elif isinstance(node, ast.ListComp) and isinstance(node.elt, ast.Attribute):
        wanted = f"each_{node.elt.attr.lstrip('_')}"
    elif called in ("run", "eval"):
        wanted = "fetched"
    elif called.endswith("Optimizer"):
        wanted = "optimizer"
    elif called in ("minimize", "apply_gradients"):
        wanted = "train_op"
    elif isinstance(statement, ast.Return) and statement.value is node:
        wanted = _VERBS.sub("", getattr(module.function(node), "name", ""))
    else:
        wanted = TF1_WORDS.get(called) or _VERBS.sub("", called)
    is_fit = (
        wanted.isidentifier() and not keyword.iskeyword(wanted) and not hasattr(builtins, wanted)
    )
    return wanted if is_fit else "result"
