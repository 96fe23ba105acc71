"""Which files load a graph that others save. They meet only in a file, and in the names of ops."""

import re
from collections.abc import Iterable

_LOOKUP = re.compile(
    r"""(?:_by_name|get_collection|kept)\(\s*["']([\w/.-]+)(?::\d+)?["']|["']([\w/.-]+):\d+["']"""
)
_DEVICE = re.compile(r"(?i).*\b(cpu|gpu|task|replica|localhost|[\d.]+)")


def loads_a_graph(text: str) -> bool:
    return "import_meta_graph(" in text


def may_save_a_graph(text: str) -> bool:
    return "Saver(" in text


def names_looked_up(text: str) -> set[str]:
    """Without their scopes."""
    paths = (first or second for first, second in _LOOKUP.findall(text))
    return {path.rpartition("/")[2] for path in paths if not _DEVICE.fullmatch(path)}


def gives_name(text: str, name: str) -> bool:
    """Whether it spells this out as the name of an op or a variable."""
    before = r"name *= *|(?:placeholder|identity)\(.*|(?:_variable|add_to_collection|keep)\(\s*"
    return name in text and bool(re.search(rf"""({before})["']{re.escape(name)}["']""", text))


def is_loaded_again(own: Iterable[str], texts: Iterable[str]) -> bool:
    """Whether one of `texts` loads a graph, and looks for a name that one of `own` gives."""
    wanted = {name for text in texts if loads_a_graph(text) for name in names_looked_up(text)}
    return bool(wanted) and any(gives_name(text, name) for text in own for name in wanted)
