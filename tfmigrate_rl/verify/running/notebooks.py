"""Stage each notebook as the Python of its cells, under its own name and at its own lines."""

import contextlib
import os
import re
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from tfmigrate_rl.sources.source import Source, SourceError, is_notebook

_LOADER_PREFIX = "__notebook__"
# Python imports no file of another suffix, so this module stands in for the notebook.
_LOADER = """\
__file__ = __file__[: -len({own!r})] + {name!r}
exec(__loader__.source_to_code(__loader__.get_data(__file__), __file__))
"""
# Any cell may open with one, but in a file they must come first. Only `annotations` has an effect.
_FUTURE = re.compile(r"^from __future__ import (?!annotations)[\w, ]+$", re.MULTILINE)


def make_runnable(staged: Iterable[Path]) -> None:
    for path in staged:
        if is_notebook(path) and path.is_file() and not path.is_symlink():
            with contextlib.suppress(SourceError):  # if it matters, running it will fail
                text = _FUTURE.sub("pass", Source.read(path).text)
                path.write_bytes(text.encode(errors="backslashreplace"))
            loader = importable(path.name)
            code = _LOADER.format(own=loader, name=path.name)
            path.with_name(loader).write_bytes(code.encode())


def importable(path: str) -> str:
    """The staged file that gives this one's definitions when it is imported."""
    file = PurePosixPath(path)
    name = f"{_LOADER_PREFIX}{zlib.crc32(os.fsencode(file.name)):08x}.py"
    return str(file.with_name(name)) if is_notebook(Path(path)) else path


def described(model_id: str, description: Mapping[str, Any]) -> Mapping[str, Any]:
    """The description of a model, with its loader as the factory if it is in a notebook."""
    path, _, name = model_id.rpartition(":")
    if importable(path) == path or "factory" in description:
        return description
    inputs = {**description.get("inputs", {}), **description.get("arguments", {})}
    return {**description, "factory": f"{importable(path)}:{name}", "inputs": inputs}


def is_loader(path: Path) -> bool:
    return path.name.startswith(_LOADER_PREFIX)
