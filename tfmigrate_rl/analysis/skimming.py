"""What a file's text shows without parsing it. Each answer errs towards too much."""

import re
from collections.abc import Iterator
from pathlib import Path

from tfmigrate_rl.analysis.imports import Request, named_in_strings
from tfmigrate_rl.sources.limits import MAX_NOTEBOOK_BYTES

_LIBRARIES = ("tensorflow", "keras", "tf_slim", "rllib", "tflearn", "tf2_support")
_ALIAS = re.compile(r"tf(?<!\wtf)1?\.\w")
_BY_NAME = (
    "variable_scope",
    "get_variable",
    "get_collection",
    "make_template",
    "reset_default_graph",
)
_LISTS = re.compile(r"\b(?:trainable|global|all)_variables\(")
_FRAMEWORK = re.compile(r"""framework["']?]?\s*[:=(][^\n,]*["']tf[2e]?["']""")
_REUSE = re.compile(r"reuse\s*=")
# Looks ahead only, so that the word in a comment cannot swallow a statement below it.
_IMPORT = re.compile(r"import(?<!\wimport)\b(?=[ \t]*(\((?:#.*+|[^()#])*+\)|[^\n#;]{0,2000}))")
_FROM = re.compile(r"\bfrom\b([. \t]*+)((?:\w+[ \t]*\.[ \t]*)*+\w*+)[ \t]*$")
_DOTTED = re.compile(r"#.*|\bas\s+\w+|(\w+(?:[ \t]*\.[ \t]*\w+)*)")


def names_tensorflow(text: str) -> bool:
    return any(name in text for name in _LIBRARIES) or chooses_tensorflow(text)


def chooses_tensorflow(text: str) -> bool:
    """As an RLlib config does."""
    return "framework" in text and bool(_FRAMEWORK.search(text))


def may_use_tensorflow(text: str) -> bool:
    """`tf` may also come from a star import."""
    return names_tensorflow(text) or bool(_ALIAS.search(text))


def first_tensorflow_line(text: str) -> int | None:
    """Comments apart."""
    lines = (line.partition("#")[0] for line in text.split("\n"))
    return next((at for at, line in enumerate(lines, 1) if may_use_tensorflow(line)), None)


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def file_may_use_tensorflow(path: Path) -> bool:
    """For a file that cannot be decoded. One that is too large to look through may."""
    try:
        if path.stat().st_size > MAX_NOTEBOOK_BYTES:
            return True
        return may_use_tensorflow(path.read_bytes().replace(b"\0", b"").decode("latin-1"))
    except OSError:
        return True


def may_share_by_name(text: str) -> bool:
    """Files that share variables by name need not import one another to do so."""
    return names_tensorflow(text) and bool(
        any(word in text for word in _BY_NAME)
        or _REUSE.search(text)
        or ("_variables(" in text and _LISTS.search(text))
    )


def possible_imports(text: str) -> Iterator[Request]:
    text = text.replace("\\\n", " ")
    yield from named_in_strings(text)
    for found in _IMPORT.finditer(text):
        names = ["".join(name.split()) for name in _DOTTED.findall(found[1]) if name]
        before = text[max(0, found.start() - 500) : found.start()].rpartition("\n")[2]
        if source := _FROM.search(before):
            yield "".join(source[2].split()) or None, source[1].count("."), names
        else:
            yield from ((name, 0, ()) for name in names)
