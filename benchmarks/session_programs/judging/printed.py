"""Compares what two runs printed: the same words, and nearly the same numbers."""

import itertools
import math
import re

RTOL, ATOL = 1e-4, 1e-5
NUMBER = r"-?\d+\.?\d*(?:e[-+]?\d+)?"
TOKEN = re.compile(rf"{NUMBER}|[A-Za-z_]+|[\[\]]")


def first_difference(old: str, new: str) -> str:
    """Empty if there is none. Line breaks do not count, since NumPy wraps arrays by their width."""
    new = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", new)  # NumPy 2 shows a scalar's type
    for was, now in itertools.zip_longest(TOKEN.finditer(old), TOKEN.finditer(new)):
        if not (was and now and _agree(was[0], now[0])):
            return f"printed {_line(now)!r} for {_line(was)!r}"
    return ""


def _agree(was: str, now: str) -> bool:
    if re.fullmatch(NUMBER, was) and re.fullmatch(NUMBER, now):
        return math.isclose(float(was), float(now), abs_tol=ATOL + RTOL * abs(float(was)))
    return was == now


def _line(token: re.Match[str] | None) -> str:
    if token is None:
        return ""
    return token.string.splitlines()[token.string.count("\n", 0, token.start())][:100]
