"""Compares what the two sides printed: words exactly, numbers to the digits shown."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tfmigrate_rl.verify.judging import closeness
from tfmigrate_rl.verify.judging.closeness import Kind

_TOKEN = re.compile(r"(?P<number>[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)|[^\W\d]\w*")
# How numpy versions spell a number, and what no two runs have in common.
_SPELLING = re.compile(
    r"np\.\w+(?=\()|dtype=\w+|\b(np\.)(?=True_|False_)|(?<=True)_|(?<=False)_|0x[0-9a-f]+"
    r"|\d{4}-\d\d-\d\d[ T_-]\d\d[:_-]\d\d([:_-]\d\d)?(\.\d+)?|\b\d\d?:\d\d:\d\d(\.\d+)?"
)
# How TF1 spelled a size, an unknown size and a variable's type.
_OLD_SPELLINGS = ((r"\bDimension(?=\()", ""), (r"(?<![\w?])\?", "None"), (r"(?<=\d)_ref\b", ""))
# A graph's nodes and variables have no counterpart that would print alike.
_OP = re.compile(r'<tf\.Operation|\bname: ".*"\nop: "')
_SYMBOLIC = re.compile(
    r'Tensor\("|<tf\.(Variable|Tensor \')|<(Keras)?Variable|KerasTensor|' + _OP.pattern
)
_FOR_A_SYMBOL = re.compile(r"tf\.Tensor|TensorSpec|<function | object at ")
# Run eagerly, what made an op gives nothing.
_FOR_AN_OP = re.compile(_FOR_A_SYMBOL.pattern + r"|\bNone$")


@dataclass(frozen=True)
class Token:
    text: str
    value: float | None
    line: str
    part: int

    @property
    def precision(self) -> float:
        """One unit of the last digit, since rounding can tip it. Whole numbers are exact."""
        digits, _, exponent = self.text.lower().partition("e")
        decimals = len(digits.partition(".")[2])
        # `1.0` and `0.5` are more often exact than rounded.
        return 10.0 ** (min(int(exponent or 0), 300) - decimals) * 1.01 if decimals > 1 else 0.0


def tokens(parts: Sequence[Sequence[str]], skipped: re.Pattern[str] | None = None) -> list[Token]:
    found = []
    for number, (line, text) in enumerate(parts):
        if _SYMBOLIC.search(text) or (skipped and skipped.search(text)):
            continue
        for match in _TOKEN.finditer(_SPELLING.sub("", _respelled(text))):
            found.append(
                Token(match[0], float(match[0]) if match["number"] else None, line, number)
            )
    return found


def notes(old: Sequence[Sequence[str]], new: Sequence[Sequence[str]]) -> list[str]:
    lines = [[line for line, text in side if _respelled(text) != text] for side in (old, new)]
    if len(lines[0]) <= len(lines[1]):
        return []
    return [f"{lines[0][0]} of the original prints a shape or a type, which TF2 spells otherwise"]


def _respelled(text: str) -> str:
    for pattern, present in _OLD_SPELLINGS:
        text = re.sub(pattern, present, text)
    return text


def printed_symbols(parts: Sequence[Sequence[str]]) -> re.Pattern[str] | None:
    """If the original printed any, what the migrated code may print in their place."""
    if any(_OP.search(text) for _, text in parts):
        return _FOR_AN_OP
    return _FOR_A_SYMBOL if any(_SYMBOLIC.search(text) for _, text in parts) else None


def first_difference(
    old: Sequence[Token], new: Sequence[Token], nudged: Sequence[Token] | None
) -> tuple[int, Kind] | None:
    """Within the length that they share."""
    unstable = None
    for place, (one, two) in enumerate(zip(old, new, strict=False)):
        if one.text == two.text:
            continue
        again = nudged[place] if nudged is not None and place < len(nudged) else one
        if one.value is None or two.value is None:
            # A word that the original itself does not repeat is a name made up for the run.
            if again.text == one.text:
                return place, Kind.DIFFERS
            continue
        gap = abs(one.value - two.value)
        is_whole = one.text.lstrip("+-").isdigit()
        allowed = 0.0 if is_whole else closeness.OUTPUT * abs(one.value) + 10 * closeness.FLOOR
        allowed += min(one.precision, two.precision) or max(one.precision, two.precision) / 1e3
        noise = abs(one.value - again.value) if again.value is not None else float("inf")
        if gap > allowed + closeness.NOISE_FACTOR * noise:
            return place, Kind.DIFFERS
        if gap > allowed + closeness.MAX_NOISE * abs(one.value) and unstable is None:
            unstable = place, Kind.UNSTABLE
    return unstable
