"""Parse a file, or say in its author's terms why it cannot be parsed."""

import ast
import re
import warnings
from pathlib import Path
from typing import ClassVar

from tfmigrate_rl.sources.limits import MAX_DEPTH
from tfmigrate_rl.sources.notebook import cell_at
from tfmigrate_rl.sources.source import ContentError, is_notebook

_TOO_DEEP = f"is nested deeper than the limit of {MAX_DEPTH} levels; split the statement"
_DEPTH_MESSAGES = ("too many nested", "too many levels", "too complex", "stack overflow")
_STRING_OR_COMMENT = re.compile(r"""(['"])(?:\\.|(?!\1).)*\1|#.*""")
_PYTHON_2 = {
    "a print statement": r"\bprint\s*[\w'\"\[{]",
    "an exec statement": r"\bexec\s*[\w'\"]",
    "`except E, name`": r"^\s*except\b.*,\s*[\w.]+\s*:",
    "`raise E, message`": r"\braise\s+[\w.]+\s*,",
    "backticks": r"`.+`",
    "`<>`": r"<>",
    "a `ur` string": r"\b[uU][rR]['\"]",
    "a long integer": r"\b(\d+|0[xX][\da-fA-F]+)[lL]\b",
    "an octal number without `0o`": r"(?<![\w.])0+[1-7][0-7]*(?![\w.])",
    "a tuple parameter": r"\blambda\s*\(|\bdef\s+\w+\s*\((.*,)?\s*\(",
}
_RESERVED = re.compile(r"\b(async|await)\s*[=,):]|\.(async|await)\b")


class OldSyntaxError(ContentError):
    """An earlier Python may have taken the line that this one rejects."""

    summary: ClassVar[str]


class Python2Error(OldSyntaxError):
    summary = "it is Python 2"


class CompanionError(OldSyntaxError):
    summary = "only Python 2 programs load it, and Python 3 would read it otherwise"


class ReservedWordError(OldSyntaxError):
    summary = "Python 3.7 has reserved one of its names"


def parse(path: Path, text: str) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # old code is full of invalid escapes
            return ast.parse(text, str(path))
    except SyntaxError as error:
        line = error.lineno or 1
        kind, cause = _cause(text, line, error)
        raise _refusal(path, text, cause, line, kind) from error
    except ValueError as error:
        raise _refusal(path, text, f"cannot be parsed: {error}", None) from error
    except (RecursionError, MemoryError) as error:
        raise too_deep(path, text, None) from error


def too_deep(path: Path, text: str, line: int | None) -> ContentError:
    return _refusal(path, text, _TOO_DEEP, line)


def _refusal(
    path: Path, text: str, cause: str, line: int | None, kind: type[ContentError] = ContentError
) -> ContentError:
    cell = cell_at(text, line) if line and is_notebook(path) else None
    return kind(path, f"cell {cell} {cause}" if cell else cause, line)


def _cause(text: str, line: int, error: SyntaxError) -> tuple[type[ContentError], str]:
    if any(message in error.msg for message in _DEPTH_MESSAGES):
        return ContentError, _TOO_DEEP
    written = "".join(text.split("\n")[line - 1 : line])[:500]
    code = _STRING_OR_COMMENT.sub(lambda found: "''" if found[1] else "", written)
    signs = [sign for sign, pattern in _PYTHON_2.items() if re.search(pattern, code)]
    if isinstance(error, TabError):
        signs = ["tabs and spaces in one block"]
    if signs:
        cause = f"is Python 2 (it has {signs[0]}), and could not be ported; port it by hand"
        return Python2Error, cause
    if reserved := _RESERVED.search(code):
        word = reserved[1] or reserved[2]
        cause = f"uses `{word}` as a name, which Python 3.7 forbade; rename it, then run again"
        return ReservedWordError, cause
    return ContentError, f"cannot be parsed: {error.msg}"
