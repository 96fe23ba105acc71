"""Port syntax and standard names with fissix, which carries on the fixers of 2to3."""

import ast
import functools
import re
import warnings
from pathlib import Path
from tokenize import TokenError
from typing import Any

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.python_2.division import with_old_division
from tfmigrate_rl.analysis.python_2.pickles import with_binary_pickles
from tfmigrate_rl.analysis.python_2.reserved_words import without_reserved_names
from tfmigrate_rl.sources.origins import MappedText
from tfmigrate_rl.sources.source import ContentError

# These change style, or imports that a script beside its modules still needs as they are.
_UNWANTED = ("asserts", "buffer", "future", "idioms", "import", "set_literal", "ws_comma")
_LOUD_OR_HARMLESS = ("print", "xrange", "unicode", "next", "paren", "metaclass", "isinstance")
_INDENT = re.compile(r"[ \t]*")


def renamed(path: Path, text: str) -> Module | None:
    """Of a file that Python 3.6 took as it is. None if that was not all that it lacks."""
    try:
        return Module(path, MappedText(text).rewritten(without_reserved_names(text)))
    except (TokenError, SyntaxError, ContentError):
        return None


def ported(path: Path, text: str, also_unwanted: tuple[str, ...] = ()) -> Module | None:
    """None if it is no Python 2 either, or if the result would not be Python 3."""
    from fissix.pgen2 import parse, tokenize

    try:
        fixed = str(_fixers(*_UNWANTED, *also_unwanted).refactor_string(text, str(path)))
        module = Module(path, MappedText(text).rewritten(_with_one_indent(fixed)))
    except (parse.ParseError, tokenize.TokenError, SyntaxError, ContentError, RecursionError):
        return None
    if module.mentions("pickle"):
        module = Module(path, with_binary_pickles(module))
    return Module(path, with_old_division(module))


def ported_companion(module: Module) -> Module | None:
    """Of a file that Python 3 can parse, only what it would read otherwise. None if nothing."""
    result = ported(module.path, str(module.text), _LOUD_OR_HARMLESS)
    return result if result and result.text != module.text else None


@functools.cache
def _fixers(*unwanted: str) -> Any:
    from fissix import refactor

    names = refactor.get_fixers_from_package("fissix.fixes")
    return refactor.RefactoringTool([x for x in names if x.partition(".fix_")[2] not in unwanted])


def _with_one_indent(text: str) -> str:
    """Python 2 read a tab as reaching the next multiple of eight. Python 3 rejects such a mix."""
    try:
        _parse(text)
    except TabError:
        lines = text.split("\n")
        spaced = [_INDENT.sub(lambda found: found[0].expandtabs(8), x, count=1) for x in lines]
        for node in ast.walk(_parse("\n".join(spaced))):
            if isinstance(node, ast.Constant):  # a string's further lines are its content
                spaced[node.lineno : node.end_lineno] = lines[node.lineno : node.end_lineno]
        return "\n".join(spaced)
    return text


def _parse(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text)
