"""Find each use of TF1's API in a program that is lifted, and have it respelled."""

import ast
import functools
from collections import Counter

from tfmigrate_rl.analysis.module import Comprehension, Module
from tfmigrate_rl.analysis.session_needs import lists_all_variables
from tfmigrate_rl.analysis.tf_api import Role, entry, names_of
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions import extent, refusals
from tfmigrate_rl.rules.sessions.flow.values import Kind, TfObject, tf_objects
from tfmigrate_rl.rules.sessions.plan.program import Program
from tfmigrate_rl.rules.sessions.plan.sheets import refs_in
from tfmigrate_rl.rules.sessions.syntax import position
from tfmigrate_rl.rules.sessions.write.respelling import Respeller, changes

_MAY_REPEAT = ast.For | ast.While | ast.IfExp | Comprehension


class ApiChanges:
    def __init__(self, step: Step, program: Program, resets: set[ast.Call]) -> None:
        self._step, self._program, self._traces = step, program, program.traces
        found = (each for trace in self._traces for each in extent.references(step.project, trace))
        self._references = [*dict.fromkeys(found)]
        self._hows = {node: each for t in self._traces for node, each in t.respellings.items()}
        self._resetters = {
            origin
            for call in resets
            for site in program.sites[call]
            for fetch in site.run.fetches
            for tf_object in tf_objects(fetch.value, Kind.INITIALIZER)
            for origin in tf_object.origins
        }
        saves = any(name == "train.Saver" for _, _, name in self._references)
        self._needs_list = saves or bool(self._resetters)
        modules = {module for trace in self._traces for module in trace.executed.values()}
        lists_state = any(trace.lists_state for trace in self._traces)
        self._speller = functools.partial(
            Respeller,
            step,
            lists_state=self._needs_list or lists_state or any(map(_lists_everything, modules)),
            has_table=any("scoped_variables" in module.identifiers for module in modules),
        )

    def write(self) -> dict[ast.expr, Module]:
        """Returns the expressions that have no use any more."""
        self._check_listed()
        self._names()
        self._number_tags()
        self._methods()
        gone = {
            node: module
            for trace in self._traces
            for node, module in trace.session_expressions.items()
        }
        return gone | self._initializers()

    def _check_listed(self) -> None:
        unlisted = [each for trace in self._traces for each in trace.unlisted]
        if not lists_all_variables(self._step.original):
            unlisted += self._resetters
        if self._needs_list and unlisted:
            message = "variables are saved or reset, and not all of them can be listed"
            raise Declined(*unlisted[0], refusals.SHARED_STATE, message)

    def _names(self) -> None:
        for module, node, name in self._references:
            statement = module.statement(node)
            if name in names_of(Role.SWITCH, rewritten=True) and isinstance(statement, ast.Expr):
                self._step.editor(module).remove(statement)
                self._step.editor(module).close_gap(statement)
            elif changes(name) or name == "get_collection":
                how = self._hows.get(module.parent(node) or node, (module, None))[1]
                self._speller(module).name(node, name, how)
            else:
                continue
            self._step.fixed(module, node, f"tf.{name} belongs to the session")

    def _number_tags(self) -> None:
        """A graph numbered a repeated name, and the two may now be in different functions."""
        counts = Counter[tuple[ast.AST, str]]()
        for module, node, name in sorted(self._references, key=lambda each: position(each[1])):
            match module.parent(node):
                case ast.Call(args=[ast.Constant(str(tag)) as first, *_]) if (
                    entry(name).role is Role.SUMMARY
                ):
                    if not any(isinstance(x, _MAY_REPEAT) for x in module.ancestors(node)):
                        key = module.block(module.statement(node))[0], tag
                        if counts[key]:
                            editor = self._step.editor(module)
                            editor.replace(first, editor.string(f"{tag}_{counts[key]}"))
                        counts[key] += 1

    def _methods(self) -> None:
        functions = (each for found in self._program.functions.values() for each in found)
        passed = {ref.statement for function in functions for ref in refs_in(function.result)}
        for node, (module, how) in self._hows.items():
            self._speller(module).method(node, how)
            statement = module.statement(node)
            if (
                how == "tensor_settings"
                and statement in passed
                and getattr(statement, "value", 0) is node
            ):
                helper = self._step.support(module, "with_settings")
                self._step.editor(module).replace(node, f"{helper}({{}})".format)

    def _initializers(self) -> dict[ast.expr, Module]:
        for module, origin in self._resetters:
            self._speller(module).initializer(origin)
        redrawn = dict.fromkeys(each for trace in self._traces for each in trace.redrawn)
        for module, call in redrawn if self._resetters else ():
            _redraw(self._step, module, call)
        runs = (sites[0].run for sites in self._program.sites.values())
        fetched = {node for run in runs for node in ast.walk(run.node)}
        found = {node: each for t in self._traces for node, each in t.initializers.items()}
        gone: dict[ast.expr, Module] = {}
        for node, (module, tf_object) in found.items():
            if self._resetters.isdisjoint(tf_object.origins):
                gone |= {} if node in fetched else {node: module}
            elif self._step.project.tf_call(module, node) == "group":
                self._ungroup(module, node, found)
        return gone

    def _ungroup(
        self, module: Module, group: ast.expr, found: dict[ast.expr, tuple[Module, TfObject]]
    ) -> None:
        """Of the initializers in a group, one has variables."""
        editor = self._step.editor(module)
        inner = [x for x in ast.walk(group) if isinstance(x, ast.expr) and x is not group]
        kept = next(x for x in inner if x in found and found[x][1].origins)
        editor.replace(group, lambda _: editor.text(kept))


def _lists_everything(module: Module) -> bool:
    """TF1's list of all variables included the optimizers'."""
    calls = (x for x in module.nodes(ast.Call) if not x.args and not x.keywords)
    return any(getattr(call.func, "id", "") == "scoped_variables" for call in calls)


def _redraw(step: Step, module: Module, call: ast.AST) -> None:
    """A reset draws a random start afresh."""
    assert isinstance(call, ast.Call)
    keywords = {each.arg: each.value for each in call.keywords}
    is_named = ast.unparse(call.func).endswith("scoped_variable")
    start = keywords.get("initializer" if is_named else "initial_value") or (
        None if is_named else call.args[0]
    )
    if start is None or not any(isinstance(each, ast.Call) for each in ast.walk(start)):
        message = "a reset would have to draw this start again; write it in the call"
        raise Declined(module, call, refusals.SHARED_STATE, message)
    step.editor(module).replace(start, lambda text: f"lambda: {text}")
