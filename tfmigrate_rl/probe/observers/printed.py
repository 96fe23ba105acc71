"""Records what the project's own code prints or logs. Libraries' progress bars are left out."""

import inspect
import linecache
import logging
import os
import re
import sys
import tempfile
from typing import Any, List

from ..context import SUPPORT_MODULE, callers, location, project_root, tf, wrap

MAX_CHARACTERS = 1 << 20
# The two sides are meant to differ in what these lines print.
VERSION = re.compile(
    r"__version__|\.VERSION\b|sys\.version|__file__"
    r"|print\(\w*(CONFIG|[Cc]onfig)(\(\)\.to_dict\(\))?\)"
)
# These print on behalf of their caller.
GO_BETWEENS = ("pprint.py", "py_builtins.py", os.path.join("json", "__init__.py"), "csv.py")
LOGGERS = (os.path.join("logging", "__init__.py"), "tf_logging.py", inspect.getfile(wrap), __file__)


class Printed:
    def __init__(self) -> None:
        # Pairs of a source line and what it printed.
        self.parts: List[List[str]] = []
        self.size = 0
        self.closed = False
        self.mark = 0
        # A program that builds no graph has no model, and what it prints is all that it gives.
        self.is_all = True

    def install(self) -> None:
        sys.stdout = _Recorder(sys.stdout, self)
        wrap(logging.Logger, "handle", self._log)
        for name in ("create_op", "_create_op_internal"):
            wrap(tf.Graph, name, self._note_graph)

    def _note_graph(self, create: Any, *args: Any, **kwargs: Any) -> Any:
        self.is_all = False
        return create(*args, **kwargs)

    def set_mark(self) -> None:
        self.mark = len(self.parts)

    def has_numbers(self, start: int) -> bool:
        return any(letter.isdigit() for _, text in self.parts[start:] for letter in text)

    def add(self, line: str, text: str) -> None:
        if self.closed or self.size > MAX_CHARACTERS:
            return
        path, _, number = line.rpartition(":")
        if VERSION.search(linecache.getline(project_root() + path, int(number))):
            return
        self.size += len(text)
        text = text.replace(project_root(), "").replace(tempfile.gettempdir(), "")
        if self.parts and self.parts[-1][0] == line and not self.parts[-1][1].endswith("\n"):
            self.parts[-1][1] += text
        else:
            self.parts.append([line, text])

    def _log(self, handle: Any, logger: Any, record: Any) -> Any:
        # The record's own place is wrong when TensorFlow's logger is called directly.
        frame = next((f for f in callers() if not f.f_code.co_filename.endswith(LOGGERS)), None)
        line = frame and location(frame.f_code.co_filename, frame.f_lineno)
        if line:
            self.add(line, record.getMessage() + "\n")
        return handle(logger, record)


class _Recorder:
    def __init__(self, stream: Any, printed: Printed) -> None:
        self._stream = stream
        self._printed = printed

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> Any:
        for depth, frame in enumerate(callers()):
            if depth and not frame.f_code.co_filename.endswith(GO_BETWEENS):
                line = location(frame.f_code.co_filename, frame.f_lineno)
                # The added module prints only in the place of a library.
                if line and not frame.f_code.co_filename.endswith(SUPPORT_MODULE):
                    self._printed.add(line, text)
                break
        return self._stream.write(text)
