"""`# tfmigrate: ignore[CODE]`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tfmigrate_rl.settings.codes import ALL_CODES, expand
from tfmigrate_rl.settings.logical_lines import Statements
from tfmigrate_rl.sources.source import Source, SourceError

_DIRECTIVE = re.compile(r"#\s*tfmigrate(?:[-_]rl)?\s*:\s*ignore(?P<rest>[^#]*)", re.IGNORECASE)
_WITH_CODES = re.compile(r"\s*\[(?P<codes>[^\]]*\w[^\]]*)\]")
# A reason may follow, but a code without its brackets must not pass for one.
_BARE = re.compile(r"\s*$|\s+(?![\s\[(=:]|TFM\d)", re.IGNORECASE)


@dataclass(frozen=True)
class Ignore:
    lines: range
    codes: frozenset[str]


def ignores(source: Source) -> Iterator[Ignore]:
    """Each comment covers its whole statement or, if it stands alone, the next one."""
    if not _DIRECTIVE.search(source.text):
        return
    for statement in Statements(source.text).all:
        for line, comment in statement.comments:
            for directive in _DIRECTIVE.finditer(comment):
                try:
                    codes = _codes(directive["rest"])
                except ValueError as error:
                    cause = f"{error}; the file is left alone"
                    raise SourceError(source.path, cause, line) from None
                yield Ignore(range(statement.first, statement.last + 1), codes)


def _codes(rest: str) -> frozenset[str]:
    if given := _WITH_CODES.match(rest):
        return expand([given["codes"]])
    if _BARE.match(rest):
        return ALL_CODES
    raise ValueError("write this comment as `# tfmigrate: ignore[CODE, CODE]`")
