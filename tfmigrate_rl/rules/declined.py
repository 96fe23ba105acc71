"""How a rule gives up on a piece of code, from however deep in its work."""

import ast

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.model.findings import Refusal


class Declined(Exception):
    """`message` says what stands in the way at `node`."""

    def __init__(self, module: Module, node: ast.AST, refusal: Refusal, message: str) -> None:
        super().__init__(message)
        self.module, self.node, self.refusal, self.message = module, node, refusal, message
