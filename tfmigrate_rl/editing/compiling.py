"""Whether Python would take a text that has been written."""

import ast
import warnings
from pathlib import Path


def compile_error(path: Path, text: str) -> SyntaxError | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # they are about the user's own code
            compile(text, str(path), "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except SyntaxError as error:
        return error
    return None
