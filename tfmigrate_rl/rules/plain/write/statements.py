"""Record what is left of each statement where it stood."""

import ast

from tfmigrate_rl.rules.plain.actions import AppliesPart, Run
from tfmigrate_rl.rules.plain.follow.tensorflow import Dependencies
from tfmigrate_rl.rules.plain.kinds import Kind
from tfmigrate_rl.rules.plain.reading import is_erased, tensor_reads
from tfmigrate_rl.rules.plain.stages import value_of
from tfmigrate_rl.rules.plain.trace import Visit
from tfmigrate_rl.rules.plain.write.edits import Role
from tfmigrate_rl.rules.plain.write.remains import Remains
from tfmigrate_rl.rules.plain.write.routes import Place
from tfmigrate_rl.rules.plain.write.steps import is_divided

Headed = ast.If | ast.While | ast.For


class Statements(Remains):
    def leave(self, visit: Visit) -> None:
        node, frame = visit.node, visit.call
        if not hasattr(node, "lineno") or self._is_left_already(visit):
            return
        if isinstance(frame.node, ast.Lambda):
            self._leave_lambda(visit, frame.node)
        elif isinstance(node, ast.With):
            self._leave_with(visit, node)
        elif isinstance(node, ast.For) and (run := _run_of_loop(visit, node)):
            self._replace_loop(visit, self.run(run, Place(visit)))
        elif isinstance(node, ast.For) and visit.is_step and frame.kind is not Kind.PURE:
            self._leave_loop(visit, node)
        elif isinstance(node, Headed):
            self._leave_head(visit, node)
        elif not isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Try):
            self.edits.agree(visit.module, node, self.remains(visit, self._old_place(visit)))

    def _is_left_already(self, visit: Visit) -> bool:
        """The call that made a network's weights speaks for those that find them again."""
        firsts = (call for call in self.calls_of(visit.call.node) if not call.is_reuse)
        return visit.call.is_reuse and any(x.node is visit.node for y in firsts for x in y.visits)

    def _old_place(self, visit: Visit) -> Place:
        if visit.call.kind is Kind.PURE:
            return Place(visit, allows_tensors=True, symbols=self.extra_inputs(visit.call))
        return Place(visit)

    def _leave_lambda(self, visit: Visit, node: ast.Lambda) -> None:
        frame = visit.call
        is_pure = frame.kind is Kind.PURE
        if frame.kind is not Kind.INLINE and (frame.outside or not is_pure):
            raise visit.refuse("a lambda uses tensors or makes layers of its own", node)
        body = self.render(visit, node.body, Place(visit, allows_tensors=is_pure))
        self.edits.agree(visit.module, node, body, Role.LAMBDA)

    def _leave_with(self, visit: Visit, node: ast.With) -> None:
        kept, place = [], self._old_place(visit)
        for item in node.items:
            value = visit.values[item.context_expr]
            if visit.call.kind is Kind.PURE and isinstance(value, Dependencies):
                kept.append(self.below(visit, item.context_expr, place))
            elif not is_erased(value):
                parts = filter(None, [item.context_expr, item.optional_vars])
                kept.append(" as ".join(self.render(visit, each, place) for each in parts))
            else:
                self.keep_session_makers(visit, item.context_expr, place)
        self.edits.agree(visit.module, node, ", ".join(kept))

    def _leave_head(self, visit: Visit, node: Headed) -> None:
        """A head that needs a graph is an obstacle only if something stays under it."""
        test = test_of(node)
        goes = node in self.known.emptied or _needs_graph(visit, test)
        spelled = "" if goes else self.render(visit, test, self._old_place(visit))
        self.edits.agree(visit.module, node, spelled, Role.HEAD)
        if not visit.calls_out.isdisjoint(ast.walk(test)):
            self.edits.agree(visit.module, node, "", Role.STAYS)

    def _replace_loop(self, visit: Visit, new: str) -> None:
        self.edits.agree(visit.module, visit.node, new)
        self.edits.agree(visit.module, visit.node, "", Role.WHOLE)

    def _leave_loop(self, visit: Visit, loop: ast.For) -> None:
        """A loop that builds graph stays only to make its layers."""
        if not is_divided(visit):
            if any(not isinstance(visit.actions.get(x), AppliesPart) for x in visit.calls_out):
                raise visit.refuse("a loop that builds graph calls Python whose result may change")
            self.make_objects(visit, loop)
            self._replace_loop(visit, "")
            return
        module = visit.module
        self.edits.agree(module, loop, self.render(visit, loop.iter, Place(visit)), Role.HEAD)
        for node in (x for each in loop.body for x in ast.walk(each) if isinstance(x, ast.stmt)):
            if isinstance(node, ast.With):
                self.edits.agree(module, node, "")
            elif isinstance(node, ast.If):
                test = self.render(visit, node.test, Place(visit))
                self.edits.agree(module, node, test, Role.HEAD)
            elif isinstance(node, ast.For | ast.While):
                raise visit.refuse("layers are made in nested loops")
            elif node in visit.graph_statements:
                self.make_objects(visit, node)
                self.edits.agree(module, node, "")
            else:
                self.edits.agree(module, node, self.below(visit, node, Place(visit)))


def test_of(node: Headed) -> ast.expr:
    return node.iter if isinstance(node, ast.For) else node.test


def _run_of_loop(visit: Visit, loop: ast.For) -> Run | None:
    """The one run that stands for the whole loop."""
    action = visit.actions.get(value_of(loop.body[0]) or loop)
    return action if isinstance(action, Run) else None


def _needs_graph(visit: Visit, test: ast.expr) -> bool:
    if visit.call.kind is Kind.NETWORK and any(tensor_reads(visit, test)):
        return True
    if visit.call.kind is Kind.PURE or visit.callees or visit.actions:
        return False
    return any(is_erased(visit.values.get(each)) for each in ast.walk(test))
