"""Draw models on the left, layers on the right, and a line for each use."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from xml.etree.ElementTree import Element

from tfmigrate_rl.report.html.elements import element
from tfmigrate_rl.report.html.sharing import Group
from tfmigrate_rl.report.wording import printable

# In pixels, for the 12-pixel monospace font of the style sheet.
_CHARACTER, _LINE, _PADDING, _GAP, _BETWEEN = 7.4, 16, 7, 8, 80
_MOST_CHARACTERS, _MOST_LAYERS = 34, 6


def picture(groups: Sequence[Group], users: Sequence[str], label: str) -> Element:
    groups = sorted(groups, key=lambda group: fmean(map(users.index, group.users)))
    left, right = _Column([[user] for user in users]), _Column([_lines(g) for g in groups])
    height, x = max(left.height, right.height), left.width + _BETWEEN
    starts, ends = left.middles(height), right.middles(height)
    parts = []
    for group, lines, end in zip(groups, right.boxes, ends, strict=True):
        kind = "repaired" if group.is_repaired else "shared" if len(group.users) > 1 else "own"
        bend = x - _BETWEEN / 2
        uses = (
            element("path", d=f"M{left.width},{start} C{bend},{start} {bend},{end} {x},{end}")
            for start in (starts[users.index(user)] for user in group.users)
        )
        title = f"{', '.join(group.layers)}: used by {', '.join(group.users)}"
        box = _box(lines, x, end, right.width)
        parts.append(element("g", element("title", title), *uses, *box, class_=f"layers {kind}"))
    for user, start in zip(users, starts, strict=True):
        box = _box([user], 0, start, left.width)
        parts.append(element("g", element("title", user), *box, class_="user"))
    width = x + right.width + 2
    frame = {"viewBox": f"-1 -1 {width} {height + 2}", "width": width}
    return element("svg", *parts, role="img", aria_label=label, **frame)


class _Column:
    def __init__(self, boxes: list[list[str]]) -> None:
        self.boxes = boxes
        longest = max((len(_cut(line)) for box in boxes for line in box), default=0)
        self.width = round(longest * _CHARACTER) + 2 * _PADDING
        self.height = sum(_height(box) + _GAP for box in boxes)

    def middles(self, height: int) -> list[int]:
        """The boxes spread evenly over this height."""
        gap = _GAP + (height - self.height) // max(1, len(self.boxes))
        found, top = [], gap // 2
        for box in self.boxes:
            found.append(top + _height(box) // 2)
            top += _height(box) + gap
        return found


def _lines(group: Group) -> list[str]:
    names = [name + f" x{n}" * (n > 1) for name, n in Counter(group.layers).items()]
    if len(names) > _MOST_LAYERS:
        names[_MOST_LAYERS - 1 :] = [f"and {len(names) - _MOST_LAYERS + 1} more"]
    return [*names, f"({group.remark})"] if group.remark else names


def _box(lines: Sequence[str], x: int, middle: int, width: int) -> list[Element]:
    top = middle - _height(lines) // 2
    texts = (
        element("text", _cut(line), x=x + _PADDING, y=top + _PADDING + _LINE * number - 4)
        for number, line in enumerate(lines, 1)
    )
    return [element("rect", x=x, y=top, width=width, height=_height(lines), rx=4), *texts]


def _height(lines: Sequence[str]) -> int:
    return len(lines) * _LINE + 2 * _PADDING


def _cut(line: str) -> str:
    line = printable(line)
    return line if len(line) <= _MOST_CHARACTERS else "…" + line[1 - _MOST_CHARACTERS :]
