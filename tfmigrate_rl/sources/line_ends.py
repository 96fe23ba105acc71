"""Rules see LF at the end of every line. This takes a text's own line ends off, and back on."""

import re
from collections import Counter

from tfmigrate_rl.sources.origins import MappedText

_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")


def with_lf(saved: str) -> str:
    text = saved.replace("\r\n", "\n").replace("\r", "\n")
    return text if text.endswith("\n") or not text else text + "\n"


def with_ends_of(saved: str, text: str) -> str:
    """Lines that come from `saved` keep their own ends, and new ones get its usual one."""
    if "\r" not in saved:
        return text if saved.endswith("\n") or not saved else text.removesuffix("\n")
    old = [match.groups() for match in _LINE.finditer(saved) if match.group()]
    counts = Counter(end for _, end in old if end)
    usual = counts.most_common(1)[0][0]
    lines = text.split("\n")[:-1]
    ends = [usual] * len(lines)
    if len(counts) > 1:
        own = dict(enumerate((end for _, end in old), 1))
        origins = MappedText(with_lf(saved)).rewritten(text).origins[:-1]
        ends = [(own.get(origin[-1]) if origin else None) or usual for origin in origins]
    if ends and not old[-1][1]:
        ends[-1] = ""
    return "".join(map(str.__add__, lines, ends))
