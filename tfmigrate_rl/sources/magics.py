"""Hide IPython's syntax in a cell behind plain Python, line for line, and bring it back.

IPython's own transformer will not do: it cannot be undone, it joins lines, and it turns the code
after `%time` into a string, where TF1 would go unseen.
"""

import ast
import re
import warnings

_HIDDEN = "# %% ipython: "
"""Follows a stand-in, and is followed by the line that it stands for."""
_PREFIX = "# %% ipython prefix: "
"""Follows a statement, and is followed by the magic that runs it."""

_RUNS_ITS_CELL = re.compile(r"%%(time|timeit|capture|prun|debug)\b")
_RUNS_ITS_LINE = re.compile(r"(%(?:time|timeit|prun)(?: +-[nrp] *\d+| +-[a-zA-Z]\b)* +)(.+)")
_RUNS_A_FILE = re.compile(r"%run +(?:-i +)?(?:\./)?([^\W\d]\w*)\.py\s*$")
_ASSIGNS = re.compile(r"([\w.]+(?: *, *[\w.]+)*) *= *(?:!|%\w)")
_IS_MAGIC = re.compile(
    r"[%!?]|[\w.*]+\?\??\s*$"
    r"|(cat|cd|conda|cp|env|load_ext|ls|matplotlib|mkdir|mv|pip|pylab|rm|run|time|timeit) +[^ =(]"
)


def masked(code: str) -> str:
    """A cell as Python, with the same number of lines. Its syntax errors stay."""
    lines = code.split("\n")
    first = next((at for at, line in enumerate(lines) if line.strip()), 0)
    if lines[first].startswith("%%"):
        if not _RUNS_ITS_CELL.match(lines[first]):
            body = [_HIDDEN + line for line in lines[first + 1 :]]
            return "\n".join([*lines[:first], f"pass  {_HIDDEN}{lines[first]}", *body])
        lines[first] = f"pass  {_HIDDEN}{lines[first]}"
    # Only the parser knows whether a line that starts with % is in a string or in brackets.
    suspects = {at for at, line in enumerate(lines) if _is_suspect(line.lstrip())}
    while suspects and (at := _error_index("\n".join(lines))) in suspects:
        # What follows a magic starts a statement, so a run of them takes one parse.
        while at in suspects:
            suspects.remove(at)
            continues = lines[at].endswith("\\")
            lines[at] = _stand_in(lines[at])
            while (at := at + 1) < len(lines) and continues:
                continues = lines[at].endswith("\\")
                lines[at] = _HIDDEN + lines[at]
            if at < len(lines) and not lines[at].lstrip().startswith(("%", "!")):
                break
    return "\n".join(lines)


def unmasked(code: str) -> str:
    return "\n".join(map(_restored, code.split("\n")))


def hidden(code: str) -> list[str]:
    """The lines that `masked` put stand-ins for."""
    return [line.partition(_HIDDEN)[2] for line in code.split("\n") if _HIDDEN in line]


def parses(code: str) -> bool:
    return _error_index(code) is None


def _is_suspect(line: str) -> bool:
    return bool(_IS_MAGIC.match(line) or _ASSIGNS.match(line))


def _stand_in(line: str) -> str:
    margin, magic = _split_margin(line)
    if (timed := _RUNS_ITS_LINE.match(magic)) and parses(timed[2]):
        return f"{margin}{timed[2]}  {_PREFIX}{timed[1]}"
    if script := _RUNS_A_FILE.match(magic):
        statement = "pass" if margin else f"from {script[1]} import *"
    elif assignment := _ASSIGNS.match(magic):
        statement = f"{assignment[1]} = get_ipython()"
    else:
        statement = "pass"
    return f"{margin}{statement}  {_HIDDEN}{magic}"


def _restored(line: str) -> str:
    margin, code = _split_margin(line)
    if _HIDDEN in code:
        return margin + code.partition(_HIDDEN)[2]
    statement, found, magic = code.partition(_PREFIX)
    if not found:
        return line
    if statement and parses(statement):
        return margin + magic + statement.removesuffix("  ")
    # A line magic cannot run a statement that now takes several lines.
    return f"{margin}{statement}# {magic.strip()}"


def _split_margin(line: str) -> tuple[str, str]:
    rest = line.lstrip(" \t")
    return line[: len(line) - len(rest)], rest


def _error_index(code: str) -> int | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return (getattr(error, "lineno", None) or 0) - 1
    return None
