"""The folders that repositories do not keep: those of data, and the empty ones for results.

One of data gets the names of some files. A program counts, shuffles and cuts up those, which an
unknown value would not survive. The files are not there, so reading one gives an unknown value.
"""

import builtins
import glob
import io
import os
import re
from typing import Any, List

from ..context import is_called_by_project, project_path, wrap
from ..course import Course
from .unknown import is_unknown

# More than the batches of most programs.
FILES = 160
_DATA = re.compile(r"(?i).*\.(jpe?g|png|bmp|tiff?|gif|wav|mat|npy|npz|\*)|.*/\*")


def install(course: Course) -> None:
    def matches(find: Any, pattern: Any, *args: Any, **kwargs: Any) -> List[str]:
        found: List[str] = find(pattern, *args, **kwargs)
        is_data = isinstance(pattern, str) and "*" in pattern and _DATA.fullmatch(pattern)
        if found or not (is_data and is_called_by_project()):
            return found
        # One that is there may be where the program puts its results, and has none yet.
        if os.path.isdir(os.path.dirname(pattern) or "."):
            return found
        course.use("the names of files at " + pattern)
        named = re.sub(r"(\*\.)?\*$", "*.jpg", pattern)
        return [re.sub(r"\*+", "{:04}".format(number), named) for number in range(FILES)]

    wrap(glob, "glob", matches)
    watch_opening()


def watch_opening() -> None:
    def opened(plain: Any, file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        _require_known(file)
        if isinstance(file, str) and mode[:1] in ("w", "a") and project_path(os.path.abspath(file)):
            os.makedirs(os.path.dirname(os.path.abspath(file)), exist_ok=True)
        return plain(file, mode, *args, **kwargs)

    for module in (builtins, io):
        wrap(module, "open", opened)
    for name in ("stat", "listdir", "scandir"):
        wrap(os, name, _looking)


def _looking(look: Any, *args: Any, **kwargs: Any) -> Any:
    _require_known(*args[:1])
    return look(*args, **kwargs)


def _require_known(path: Any = None) -> None:
    """An unknown value would be taken for the number of a file that is open."""
    if is_unknown(path):
        raise FileNotFoundError("the name of the file is not known")
