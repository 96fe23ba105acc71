"""Where code has gone from between blank lines, keep no more of them than belong there."""

import functools
import itertools
import re

from tfmigrate_rl.sources.origins import MappedText

_BLANK_LINES = re.compile(r"(?<=\n)(?:[ \t]*\n)+")


def without_gaps(text: MappedText) -> MappedText:
    return text.sub(_BLANK_LINES, functools.partial(_shortened, text, text.split("\n")))


def _shortened(text: MappedText, lines: list[str], gap: re.Match[str]) -> str:
    first = text.count("\n", 0, gap.start())
    end = first + gap[0].count("\n")
    origins = text.origins[first - 1 : end + 1]
    if all(x and y and x.stop == y.start for x, y in itertools.pairwise(origins)):
        return gap[0]  # it is the user's own
    above, below = lines[first - 1], lines[end]
    if not below or above.partition("#")[0].rstrip().endswith(":"):
        return ""
    ends_or_starts_definition = above[:1].isspace() or below.startswith(("def ", "class ", "@"))
    return "\n\n" if ends_or_starts_definition and not below[0].isspace() else "\n"
