"""Follow a line number from one version of a file to another."""

import bisect
import difflib
import functools

from tfmigrate_rl.sources.matching import matching_lines


class LineMap:
    def __init__(self, before: str, after: str) -> None:
        self._old, self._new, self._kept = _compare(before, after)

    def __getitem__(self, line: int) -> int:
        index = min(line, len(self._old)) - 1
        place = bisect.bisect_left(self._kept, (index, 0))
        stop, last = self._kept[place]
        if stop == index:
            return last + 1
        start, first = (number + 1 for number in self._kept[place - 1])
        if stop - start == last - first:
            return first + index - start + 1
        return first + _most_alike(self._old[index], self._new[first:last]) + 1


@functools.lru_cache(maxsize=32)
def _compare(before: str, after: str) -> tuple[list[str], list[str], list[tuple[int, int]]]:
    old, new = ([line.strip() for line in text.split("\n")] for text in (before, after))
    return old, new, [(-1, -1), *matching_lines(old, new), (len(old), len(new))]


def _most_alike(line: str, candidates: list[str]) -> int:
    best = difflib.get_close_matches(line, candidates[:200], n=1, cutoff=0.4)
    return candidates.index(best[0]) if best else 0
