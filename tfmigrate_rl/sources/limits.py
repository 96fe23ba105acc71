"""How large and how deep input may be. Past these, a file is refused by name."""

MEBIBYTE = 1 << 20

MAX_CODE_BYTES = 2 * MEBIBYTE
"""Of a Python file, or of a notebook's code cells together."""
MAX_NOTEBOOK_BYTES = 256 * MEBIBYTE
MAX_DEPTH = 200
"""Levels of the syntax tree. Each `elif`, and each term of a sum, is one."""
RECURSION_LIMIT = 6000
"""Enough for libcst and the rules at `MAX_DEPTH`, and far short of the C stack's end."""


def too_large(what: str, limit: int) -> str:
    return f"{what} over the limit of {limit // MEBIBYTE} MiB; split it or exclude it"
