"""One Python file or notebook, decoded for analysis and encoded back as its author saved it."""

import codecs
import io
import stat
import tokenize
from dataclasses import dataclass, field
from pathlib import Path

from tfmigrate_rl.sources import notebook
from tfmigrate_rl.sources.limits import MAX_CODE_BYTES, MAX_NOTEBOOK_BYTES, too_large
from tfmigrate_rl.sources.line_ends import with_ends_of, with_lf
from tfmigrate_rl.sources.notebook import Notebook, NotebookError

SUFFIXES = (".py", notebook.SUFFIX, ".PY", notebook.SUFFIX.upper())


class SourceError(Exception):
    """A file that cannot be read, parsed or written."""

    def __init__(self, path: Path, cause: str, line: int | None = None) -> None:
        super().__init__(f"{path}: {cause}")
        self.path, self.cause, self.line = path, cause, line

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.path, self.cause, self.line)


class ContentError(SourceError):
    """A file that can be opened, but whose bytes cannot be used."""


@dataclass(frozen=True)
class Source:
    path: Path
    raw: bytes
    encoding: str
    text: str
    """Every line ends in LF here, the last one too, so that no rule has to care."""
    _notebook: Notebook | None = field(default=None, compare=False, repr=False)

    @classmethod
    def read(cls, path: Path) -> "Source":
        try:
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):  # a pipe would never end
                raise SourceError(path, "cannot be read: it is not a regular file")
            limit = MAX_NOTEBOOK_BYTES if is_notebook(path) else MAX_CODE_BYTES
            if status.st_size > limit:
                raise ContentError(path, too_large("is", limit))
            return cls.decode(path, path.read_bytes())
        except OSError as error:
            raise SourceError(path, f"cannot be read: {error.strerror}") from error

    @classmethod
    def decode(cls, path: Path, raw: bytes) -> "Source":
        encoding, saved = _decoded(path, raw)
        if not is_notebook(path):
            return cls(path, raw, encoding, with_lf(saved))
        try:
            book = Notebook(saved)
        except NotebookError as error:
            raise ContentError(path, str(error), error.line) from error
        return cls(path, raw, encoding, book.text, book)

    def encode(self, text: str) -> bytes:
        """`text` in this file's encoding. Lines that were there keep their own line ends."""
        old = self.raw.decode(self.encoding)
        try:
            new = self._notebook.saved_with(text) if self._notebook else with_ends_of(old, text)
            raw = new.encode(self.encoding)
            # Some encodings have two spellings of a character, and an edit can move a coding line.
            survives = old.encode(self.encoding) == self.raw and _decoded(self.path, raw)[1] == new
        except NotebookError as error:
            raise SourceError(self.path, str(error)) from error
        except (UnicodeEncodeError, ContentError):
            survives = False
        if not survives:
            raise SourceError(self.path, f"would not survive {self.encoding}; save it as UTF-8")
        return raw

    def cell(self, line: int) -> int | None:
        """The number of the notebook cell that holds this line, from 1. None in a Python file."""
        return notebook.cell_at(self.text, line) if self._notebook else None


def is_notebook(path: Path) -> bool:
    return path.name.lower().endswith(notebook.SUFFIX)


def _decoded(path: Path, raw: bytes) -> tuple[str, str]:
    """The file's encoding, and its text."""
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        raise ContentError(path, "is UTF-16 or UTF-32, which Python cannot run; save it as UTF-8")
    try:
        # The cookie is looked for in two lines, which a file with bare CRs would not have.
        head = io.BytesIO(raw[:4096].replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
        encoding, _ = tokenize.detect_encoding(lambda: _valid_prefix(head.readline()))
        return encoding, raw.decode(encoding)
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        remedy = "save it as UTF-8" + ("" if is_notebook(path) else " or add a coding line")
        raise ContentError(path, f"is not valid {error.encoding}; {remedy}", line) from error
    except (SyntaxError, LookupError, UnicodeError) as error:
        raise ContentError(path, f"cannot be decoded: {error}", 1) from error


def _valid_prefix(line: bytes) -> bytes:
    # Bad bytes are reported by the full decode, which knows their line.
    return line.decode("utf-8", "replace").encode()
