"""One Python file, decoded for analysis and encoded back the way its author saved it."""

import difflib
import io
import re
import tokenize
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")

SUFFIXES = (".py",)


class SourceError(Exception):
    """A file that cannot be read, parsed or written."""

    def __init__(self, path: Path, cause: str, line: int | None = None) -> None:
        super().__init__(f"{path}: {cause}")
        self.path, self.cause, self.line = path, cause, line


@dataclass(frozen=True)
class Source:
    path: Path
    raw: bytes
    encoding: str
    text: str
    """Every line ends in LF here, the last one too, so that no rule has to care."""

    @classmethod
    def read(cls, path: Path) -> "Source":
        try:
            return cls.decode(path, path.read_bytes())
        except OSError as error:
            raise SourceError(path, f"cannot be read: {error.strerror}") from error

    @classmethod
    def decode(cls, path: Path, raw: bytes) -> "Source":
        try:
            # The cookie is looked for in two lines, which a file with bare CRs would not have.
            head = io.BytesIO(raw[:4096].replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
            encoding, _ = tokenize.detect_encoding(lambda: _valid_prefix(head.readline()))
            decoded = raw.decode(encoding)
        except UnicodeDecodeError as error:
            line = raw.count(b"\n", 0, error.start) + 1
            cause = f"is not valid {error.encoding}; save it as UTF-8 or add a coding line"
            raise SourceError(path, cause, line) from error
        except (SyntaxError, LookupError) as error:
            raise SourceError(path, f"cannot be decoded: {error}", 1) from error
        text = decoded.replace("\r\n", "\n").replace("\r", "\n")
        return cls(path, raw, encoding, text if text.endswith("\n") or not text else text + "\n")

    def encode(self, text: str) -> bytes:
        """`text` in this file's encoding. Lines that were there keep their own line ends."""
        decoded = self.raw.decode(self.encoding)
        if decoded.encode(self.encoding) != self.raw:
            raise SourceError(self.path, f"would not survive {self.encoding}; save it as UTF-8")
        old = [match.groups() for match in _LINE.finditer(decoded) if match.group()]
        counts = Counter(end for _, end in old if end)
        usual = counts.most_common(1)[0][0] if counts else "\n"
        lines = text.split("\n")[:-1]
        ends = [usual] * len(lines)
        if len(counts) > 1:
            matcher = difflib.SequenceMatcher(None, [line for line, _ in old], lines, False)
            for was, now, size in matcher.get_matching_blocks():
                ends[now : now + size] = [end or usual for _, end in old[was : was + size]]
        if old and ends and not old[-1][1]:
            ends[-1] = ""
        return "".join(map(str.__add__, lines, ends)).encode(self.encoding)


def _valid_prefix(line: bytes) -> bytes:
    # Bad bytes are reported by the full decode, which knows their line.
    return line.decode("utf-8", "replace").encode()
