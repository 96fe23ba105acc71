"""What plain Python does with the tensors that are now inside of functions."""

import ast

from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.description import Place, Purpose
from tfmigrate_rl.rules.sessions.flow.records import Execution
from tfmigrate_rl.rules.sessions.flow.values import Const, Map, Seq, StoredTensor, Value, options
from tfmigrate_rl.rules.sessions.plan.requests import Requests
from tfmigrate_rl.rules.sessions.plan.tensors import stored_in


class Mentions:
    def __init__(self, requests: Requests, eager: set[ast.stmt]) -> None:
        self._requests, self._eager = requests, eager
        self._peeks: set[ast.expr] = set()
        self._tests: set[ast.expr] = set()

    def request_shapes(self, inside: set[ast.AST]) -> bool:
        """Ask for a function of each tensor that is peeked at or tested. Whether any was new."""
        count = len(self._peeks)
        for execution in self._requests.scopes.executions():
            for node, value in execution.reads.mentions.items():
                if is_test := _is_tested(execution, node, value):
                    self._tests.add(node)
                if node not in inside and (is_test or node in execution.reads.peeks):
                    for each in stored_in(value):
                        if each.execution.statement not in self._eager:
                            self._request(node, execution, each)
        return len(self._peeks) > count

    def _request(self, node: ast.expr, execution: Execution, stored: StoredTensor) -> None:
        request = self._requests.alone(stored)
        if node in self._tests and request.result != request.owner:
            message = f"whether `{ast.unparse(node)}` is there cannot be told from its function"
            raise Declined(execution.frame.module, node, refusals.TANGLED, message)
        self._peeks.add(node)

    def outside(self, inside: set[ast.AST]) -> dict[Place, Purpose]:
        found: dict[Place, Purpose] = {}
        for execution in (*self._requests.scopes.executions(), *self._requests.joint_fetches):
            for node in (each for each in execution.reads.mentions if each not in inside):
                place = execution.frame.module, node
                if node in self._peeks:
                    found[place] = Purpose.TESTS if node in self._tests else Purpose.READS_SHAPE
                elif not execution.is_graph:
                    found[place] = Purpose.PASSES
        return found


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
