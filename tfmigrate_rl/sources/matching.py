"""Match the lines of two versions of a file, in time that grows with their length."""

import bisect
import difflib
from collections import Counter
from collections.abc import Iterator, Sequence

# difflib is quadratic in the lines that recur, so past this it may pass over them.
_MOST_COMPARISONS = 4_000_000


def matching_lines(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The index in `old` and in `new` of each line that was kept, in order."""
    was = now = 0
    for anchor in (*_anchors(old, new), (len(old), len(new))):
        if anchor[0] > was and anchor[1] > now:
            between = _between(old[was : anchor[0]], new[now : anchor[1]])
            yield from ((was + left, now + right) for left, right in between)
        if anchor[0] < len(old):
            yield anchor
        was, now = anchor[0] + 1, anchor[1] + 1


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The longest run, in order, of the lines that each version has just once."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(new) if in_new[line] == 1 == in_old[line]}
    pairs = [(at, places[line]) for at, line in enumerate(old) if line in places]
    ends: list[int] = []
    lengths = []
    for _, now in pairs:
        lengths.append(length := bisect.bisect(ends, now))
        ends[length : length + 1] = [now]
    found: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - len(found) - 1:
            found.append(pair)
    return found[::-1]


def _between(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    if old == new:
        return [(at, at) for at in range(len(old))]
    is_large = len(old) * len(new) > _MOST_COMPARISONS
    blocks = difflib.SequenceMatcher(None, old, new, autojunk=is_large).get_matching_blocks()
    return [(was + step, now + step) for was, now, size in blocks for step in range(size)]
