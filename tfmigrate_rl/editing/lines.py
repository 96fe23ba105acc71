"""Follow a line number from one version of a file to another."""

import difflib


class LineMap:
    def __init__(self, before: str, after: str) -> None:
        old, new = ([line.strip() for line in text.split("\n")] for text in (before, after))
        self._lines: list[int] = []
        for kind, start, stop, first, last in difflib.SequenceMatcher(
            None, old, new, autojunk=False
        ).get_opcodes():
            for index in range(start, stop):
                if kind == "equal" or stop - start == last - first:
                    self._lines.append(first + index - start)
                else:
                    self._lines.append(first + _most_alike(old[index], new[first:last]))

    def __getitem__(self, line: int) -> int:
        return self._lines[min(line, len(self._lines)) - 1] + 1


def _most_alike(line: str, candidates: list[str]) -> int:
    best = difflib.get_close_matches(line, candidates[:200], n=1, cutoff=0.4)
    return candidates.index(best[0]) if best else 0
