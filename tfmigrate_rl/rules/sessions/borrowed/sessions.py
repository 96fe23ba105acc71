"""Find the sessions that a file borrows from an RLlib policy or from Keras."""

import ast
import re

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project

_POLICY_NAME = re.compile(r"(^|_)(policy|policies|pol)($|_)", re.IGNORECASE)


class Sessions:
    def __init__(self, project: Project, module: Module) -> None:
        self._project, self._module = project, module
        candidates = [*module.nodes(ast.Attribute), *module.nodes(ast.Call)]
        self.of_policies = [node for node in candidates if self._is_policy_session(node)]
        of_keras = [
            n for n in candidates if project.tf_call(module, n) == "keras.backend.get_session"
        ]
        self.sources: list[ast.expr] = [*self.of_policies, *of_keras]

    def is_session(self, node: ast.AST | None) -> bool:
        if not isinstance(node, ast.Name):
            return node in self.sources
        values = [self._bound_to(binding) for binding in self._module.bindings(node)]
        return bool(values) and all(
            value in self.sources or (value is not None and self._aliases(value, node))
            for value in values
        )

    def is_context(self, node: ast.AST) -> bool:
        """`sess`, `sess.as_default()` or `sess.graph.as_default()`."""
        match node:
            case ast.Call(func=ast.Attribute(value=owner, attr="as_default")):
                return self.is_session(owner) or self.is_graph(owner)
        return self.is_session(node)

    def is_graph(self, node: ast.AST | None) -> bool:
        if isinstance(node, ast.Name):
            node = self._module.value(node)
        return (
            isinstance(node, ast.Attribute) and node.attr == "graph" and self.is_session(node.value)
        )

    def covers(self, node: ast.AST) -> bool:
        """Whether one of them is the default session at `node`."""
        return any(
            self.is_context(item.context_expr)
            for outer in self._module.ancestors(node)
            if isinstance(outer, ast.With)
            for item in outer.items
        )

    def mentions(self) -> list[ast.expr]:
        names = [
            node
            for node in self._module.nodes(ast.Name)
            if isinstance(node.ctx, ast.Load) and (self.is_session(node) or self.is_graph(node))
        ]
        return [*self.sources, *names]

    def _aliases(self, value: ast.expr, name: ast.Name) -> bool:
        if isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute):
            value = value.func.value if value.func.attr == "as_default" else value
        if isinstance(value, ast.Name):
            return value.id != name.id and self._module.value(value) in self.sources
        return value in self.sources

    def _bound_to(self, binding: ast.AST) -> ast.expr | None:
        parent = self._module.parent(binding)
        if isinstance(parent, ast.withitem):
            return parent.context_expr
        return self._module.assigned(binding)

    def _is_policy_session(self, node: ast.AST) -> bool:
        match node:
            case ast.Attribute(value=owner, attr="_sess", ctx=ast.Load()):
                return self._is_policy(owner)
            case ast.Call(func=ast.Attribute(value=owner, attr="get_session"), args=[]):
                return self._is_policy(owner)
        return False

    def _is_policy(self, node: ast.expr) -> bool:
        module = self._module
        match node:
            case ast.Call(func=ast.Attribute(attr="get_policy")):
                return True
            case ast.Subscript(value=ast.Attribute(attr="policy_map")):
                return True
            case ast.Name() if (value := module.value(node)) is not None:
                return not isinstance(value, ast.Name) and self._is_policy(value)
            case ast.Name(id=name) | ast.Attribute(attr=name):
                # A class of the project with a session of its own is not RLlib's policy.
                return bool(_POLICY_NAME.search(name)) and not self._project_keeps_sessions()
        return False

    def _project_keeps_sessions(self) -> bool:
        return any(
            any(
                n.attr == "_sess" and isinstance(n.ctx, ast.Store)
                for n in other.nodes(ast.Attribute)
            )
            or any(node.name == "get_session" for node in other.nodes(ast.FunctionDef))
            for other in self._project
            if "_sess" in other.text
        )
