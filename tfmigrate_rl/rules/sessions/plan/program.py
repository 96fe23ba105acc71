"""The whole plan for a set of entry points that share graph code."""

import ast
from collections import defaultdict

from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.needs import Decisions, Needs
from tfmigrate_rl.rules.sessions.flow.records import Execution, Trace
from tfmigrate_rl.rules.sessions.flow.values import (
    Const,
    Map,
    Seq,
    StoredTensor,
    Value,
    options,
    tensors,
)
from tfmigrate_rl.rules.sessions.plan.eager import eager_statements
from tfmigrate_rl.rules.sessions.plan.functions import Composer, Function
from tfmigrate_rl.rules.sessions.plan.grouping import Uses
from tfmigrate_rl.rules.sessions.plan.requests import Requests
from tfmigrate_rl.rules.sessions.plan.runs import Runs, Site
from tfmigrate_rl.rules.sessions.plan.sheets import Sheet, Sheets
from tfmigrate_rl.rules.sessions.plan.slices import Slicer


class Program:
    def __init__(self, traces: list[Trace], decisions: Decisions, needs: Needs) -> None:
        self.traces, self.needs = traces, needs
        self.uses: Uses = defaultdict(set)
        for trace in traces:
            for binding, readers in trace.uses.items():
                self.uses[binding] |= readers
        slicer = Slicer(decisions, needs)
        self.sheets = Sheets([frame for trace in traces for frame in trace.frames], slicer)
        self.requests = Requests(self.sheets, slicer, traces)
        found = [run for trace in traces for run in trace.runs]
        self.eager = {each for run in found for each in eager_statements(run, slicer, self.uses)}
        runs = Runs(self.requests, needs, self.uses, self.eager)
        self.sheets.add_rows(self.eager)
        self.sites: dict[ast.Call, list[Site]] = defaultdict(list)
        for run in found:
            self.sites[run.call] += runs.sites(run)
        self.requests.complete(self.eager)
        self.peeks: dict[ast.expr, tuple[Execution, StoredTensor]] = {}
        """Where plain Python reads the shape of a tensor that is now inside a function."""
        self.tests: set[ast.expr] = set()
        """The peeks that only ask whether there is a tensor."""
        self.functions = self._compose()
        while self._add_peeks():
            self.functions = self._compose()

    def _compose(self) -> dict[Sheet, list[Function]]:
        return {
            sheet: Composer(sheet, self.requests.of(sheet), self.uses, self.needs).functions()
            for sheet in self.sheets
            if sheet.rows
        }

    def _add_peeks(self) -> bool:
        bodies = [each.body for found in self.functions.values() for each in found if each.body]
        inside = {node for body in bodies for node in body.nodes()}
        count = len(self.peeks)
        for frame in (frame for sheet in self.sheets for frame in sheet.frames):
            for execution in frame.executions.values():
                tests = {
                    x
                    for x, value in execution.reads.mentions.items()
                    if _is_tested(execution, x, value)
                }
                self.tests |= tests
                for node in (execution.reads.peeks | tests) - inside:
                    for each in (
                        tensors(execution.reads.mentions[node])
                        if node in execution.reads.mentions
                        else ()
                    ):
                        if (
                            isinstance(each, StoredTensor)
                            and each.execution.statement not in self.eager
                        ):
                            self._peek(node, execution, each)
        return len(self.peeks) > count

    def _peek(self, node: ast.expr, execution: Execution, named: StoredTensor) -> None:
        request = self.requests.alone(named)
        if node in self.tests and request.result != request.owner:
            message = f"whether `{ast.unparse(node)}` is there cannot be told from its function"
            raise Declined(execution.frame.module, node, refusals.TANGLED, message)
        self.peeks[node] = execution, named


def _is_tested(execution: Execution, node: ast.expr, value: Value) -> bool:
    """Whether Python asks if it is None or empty, which the function in its place never is."""
    match execution.frame.module.parent(node):
        case ast.Compare(comparators=[ast.Constant(None)]):
            kinds: tuple[type, ...] = (Const,)
        case ast.If(test) | ast.IfExp(test) | ast.UnaryOp(ast.Not(), test) if test is node:
            kinds = (Const, Seq, Map)
        case ast.BoolOp() as both if (
            getattr(execution.frame.module.parent(both), "test", None) is both
        ):
            kinds = (Const, Seq, Map)
        case _:
            return False
    return any(
        each.execution.graph.may_give_none or any(isinstance(x, kinds) for x in options(each.inner))
        for each in options(value)
        if isinstance(each, StoredTensor)
    )
