"""Put functions that a rule has written into the file that calls them."""

from collections.abc import Iterable

from tfmigrate_rl.editing.editor import Editor


def insert_helpers(editor: Editor, sources: Iterable[str], first_use: int) -> None:
    """Above the top-level statement that holds the line `first_use`."""
    if text := "\n\n\n".join(each.strip("\n") for each in sources):
        first = next(x for x in editor.module.tree.body if (x.end_lineno or 0) >= first_use)
        editor.insert_above(first, text.replace("    ", editor.unit) + "\n\n\n")
