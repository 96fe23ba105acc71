"""Text that knows, for each of its lines, which lines of the file on disk it came from."""

import bisect
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Self

Origin = range
"""The lines on disk that one line stands for. For new code it is empty, and starts beside it."""


class MappedText(str):
    """A version of a file, or a part of one. The methods of `str` give plain text."""

    def __new__(cls, text: str, origins: Sequence[Origin] = ()) -> Self:
        """Without `origins`, it is the file as it is on disk."""
        self = super().__new__(cls, text)
        if origins:
            self.origins = origins
        return self

    @cached_property
    def origins(self) -> Sequence[Origin]:
        """One for each item of `split("\\n")`."""
        return [range(line, line + 1) for line in range(1, self.count("\n") + 2)]

    def line_on_disk(self, line: int) -> int:
        return self.origins[min(line, len(self.origins)) - 1].start

    def line_now(self, on_disk: int) -> int:
        """Where that line's code is in this text or, if it is gone, where it would be."""
        if on_disk in self._places:
            return self._places[on_disk]
        earlier = (line for line in range(on_disk, 0, -1) if line in self._places)
        place = self._places.get(next(earlier, 0), 0) + 1
        while place < len(self.origins) and self.line_on_disk(place) < on_disk:
            place += 1
        return place

    def unchanged_lines(self, on_disk: str) -> set[int]:
        """Indentation does not count: a line stays what it was when the block around it goes."""
        old, new = _stripped(on_disk), _stripped(self)
        return {line for line, place in self._places.items() if old[line - 1] == new[place - 1]}

    @cached_property
    def _places(self) -> dict[int, int]:
        numbered = [*enumerate(self.origins, 1)]
        return {line: place for place, origin in reversed(numbered) for line in origin}

    @cached_property
    def line_starts(self) -> list[int]:
        """The offset of each line, and one past the text's end."""
        return [0, *itertools.accumulate(len(line) + 1 for line in self.split("\n"))]

    # Making new versions

    def part(self, start: int, end: int) -> "MappedText":
        first, last = (bisect.bisect(self.line_starts, offset) for offset in (start, end))
        return MappedText(self[start:end], self.origins[first - 1 : max(first, last)])

    @staticmethod
    def joined(parts: Sequence["MappedText"]) -> "MappedText":
        origins, has_code = [parts[0].origins[0]], False
        for part in parts:
            first, *rest = part.origins
            if not has_code:
                origins[-1] = first
            elif part.partition("\n")[0].strip():
                origins[-1] = _merged(origins[-1], first)
            origins += rest
            has_code = bool(part.rpartition("\n")[2].strip()) or (has_code and not rest)
        return MappedText("".join(parts), origins)

    def sub(
        self, pattern: re.Pattern[str], replacement: Callable[[re.Match[str]], str]
    ) -> "MappedText":
        """As `re.sub`."""
        parts, position = [], 0
        for match in pattern.finditer(self):
            parts.append(self.part(position, match.start()))
            parts.append(self.part(*match.span()).rewritten(replacement(match)))
            position = match.end()
        return MappedText.joined([*parts, self.part(position, len(self))])

    def spliced(self, edits: Iterable[tuple[int, int, str]]) -> "MappedText":
        """With each span replaced by its new text. The spans must not overlap."""
        text = self
        for start, end, new in sorted(edits, key=lambda edit: edit[:2], reverse=True):
            middle = text.part(start, end).rewritten(new)
            text = MappedText.joined([text.part(0, start), middle, text.part(end, len(text))])
        return text

    def rewritten(self, text: str, quoted: Iterable["MappedText"] = ()) -> "MappedText":
        """`text`, which one edit made out of this text and, maybe, `quoted` parts of the file.

        A line that the edit passed on keeps its origin, at any indentation and in any order. A
        line that it wrote takes over from the one in whose place it stands, or else is new.
        """
        if isinstance(text, MappedText):
            return text
        if _stripped(text) == _stripped(self) or "\n" not in text + self:
            return MappedText(text, self.origins)
        return MappedText(text, _Rewrite(self, quoted).origins_of(_stripped(text)))


def beside(origin: Origin) -> Origin:
    """The origin of a line that is added next to one with this origin."""
    return origin[:0]


class _Rewrite:
    """Hands the lines that an edit was given, each at most once, to the lines that it returned."""

    def __init__(self, replaced: MappedText, quoted: Iterable[MappedText]) -> None:
        self._first = replaced.origins[0]
        self._given = _with_origins(replaced)
        self._own = len(self._given)
        self._given += (line for part in quoted for line in _with_origins(part))
        self._takers: dict[int, int] = {}

    def origins_of(self, lines: list[str]) -> list[Origin]:
        passed_on = self._passed_on(lines)
        origins: list[Origin] = []
        following = 0
        for place, line in enumerate(lines):
            index = passed_on.get(place)
            if index is None and line and self._is_replaced(following):
                index = following
            if index is None:
                near = self._quoted_in(line) or (origins[-1] if origins else self._first)
                origins.append(beside(near))
            else:
                self._takers[index], following = place, index + 1
                origins.append(self._given[index][1])
        taker = None
        for index in range(self._own):
            taker = self._takers.get(index, taker)
            if taker is not None and self._is_replaced(index):  # it was joined to an earlier line
                origins[taker] = _merged(origins[taker], self._given[index][1])
        return origins

    def _passed_on(self, lines: list[str]) -> dict[int, int]:
        """For each line that is one of those given, the index of that one."""
        indices = defaultdict(list)
        for index, (line, _) in reversed([*enumerate(self._given)]):
            # A blank line or a closing bracket is known only by the line before it.
            if re.search(r"\w", line):
                indices[line].append(index)
        index = 0
        for place, line in enumerate(lines):
            while indices[line] and indices[line][-1] in self._takers:
                indices[line].pop()
            is_free = index < len(self._given) and index not in self._takers
            if not (is_free and self._given[index][0] == line):
                if not indices[line]:
                    continue
                index = indices[line][-1]
            self._takers[index] = place
            index += 1
        return {place: index for index, place in self._takers.items()}

    def _is_replaced(self, index: int) -> bool:
        return index < self._own and index not in self._takers and bool(self._given[index][0])

    def _quoted_in(self, line: str) -> Origin | None:
        """A bare name or number does not count, since any line may have it."""
        quoted = self._given[self._own :]
        found = [each for each in quoted if each[0] in line and re.search(r"\w\W", each[0])]
        return max(found, key=lambda each: len(each[0]))[1] if found else None


def _stripped(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n")]


def _with_origins(text: MappedText) -> list[tuple[str, Origin]]:
    lines = [*zip(_stripped(text), text.origins, strict=True)]
    return lines if lines[-1][0] else lines[:-1]  # what follows the last newline is not its own


def _merged(first: Origin, second: Origin) -> Origin:
    """The origin of two pieces of code that now share a line."""
    if first and second and first.start <= second.start <= first.stop:
        return range(first.start, max(first.stop, second.stop))
    return first or second or first
