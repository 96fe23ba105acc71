"""The rules' codes, as users write them."""

import re
from collections.abc import Iterable

from tfmigrate_rl.rules import RULES, fallback, leftovers, to_dos

_RUN_BY_THE_ENGINE = (fallback.RULE, leftovers.RULE, to_dos.RULE)
ALL_RULES = tuple(sorted({*RULES, *_RUN_BY_THE_ENGINE}, key=lambda rule: rule.code))
ALL_CODES = frozenset(rule.code for rule in ALL_RULES)


def expand(words: Iterable[str]) -> frozenset[str]:
    """The codes that these begin. Raises ValueError for a word that begins none."""
    found: set[str] = set()
    for word in re.findall(r"[^\s,]+", " ".join(words)):
        matching = {code for code in ALL_CODES if code.startswith(word.upper())}
        if not matching:
            raise ValueError(f"unknown rule code {word} (known: {', '.join(sorted(ALL_CODES))})")
        found |= matching
    return frozenset(found)
