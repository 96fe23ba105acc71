"""`async` and `await` as names, which they were up to Python 3.6."""

import io
import re
import tokenize

_WORDS = ("async", "await")
_STORE = re.compile(r"[^=!<>]*=")
_FLAGS = re.compile(r"(?i)flags|args|opts?|options")


def without_reserved_names(text: str) -> str:
    """Every file that has one gets the same new name. A flag keeps its own, which users type."""
    tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
    if re.search(r"\basync\s+def\b", text):
        return text
    lines = text.split("\n")
    for place in reversed([at for at, each in enumerate(tokens) if each.string in _WORDS]):
        word, (row, start), (_, end) = tokens[place].string, *tokens[place][2:4]
        new, line = f"{word}_", lines[row - 1]
        holder = re.search(r"(?<![\w.)\]])((?:\w+\.)*(\w+))\.$", line[:start])
        if holder and _FLAGS.fullmatch(holder[2]):
            if _STORE.fullmatch(tokens[place + 1].string):
                return text
            start, new = holder.start(), f'getattr({holder[1]}, "{word}")'
        elif re.search(rf"""\b{new}\b|["']-*{word}["']""", text):
            return text  # the new name is taken, or a string may mean the old one
        lines[row - 1] = line[:start] + new + line[end:]
    return "\n".join(lines)
