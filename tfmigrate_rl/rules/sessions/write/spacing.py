"""Blank lines around new functions, whatever the other edits leave beside them."""

import re

from tfmigrate_rl.sources.origins import MappedText

GAP = "# tfmigrate-rl: gap\n"
_CLUSTER = re.compile(rf"^(?:[ \t]*\n)*(?:[ \t]*{GAP}(?:[ \t]*\n)*)+", re.MULTILINE)


def spaced(text: MappedText) -> MappedText:
    """Replace each run of gap marks and blank lines with what is usual there."""

    def blank_lines(match: re.Match[str]) -> str:
        above = text[: match.start()].removesuffix("\n").rpartition("\n")[2].strip()
        below = text[match.end() : match.end() + 1]
        is_heading = above.startswith("#") and match[0].strip(" \t") == GAP
        if not above or not below or above.endswith(":") or is_heading:
            return ""
        return "\n" if below in " \t" else "\n\n"

    return text.sub(_CLUSTER, blank_lines)
