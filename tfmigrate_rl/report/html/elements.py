"""Markup is built as a tree, so that no text of the user's can ever become a tag."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from tfmigrate_rl.report.wording import printable_lines

Child = Element | str


def element(name: str, /, *children: Child, **attributes: object) -> Element:
    """`class_` stands for `class`, and `aria_label` for `aria-label`."""
    made = Element(name)
    for key, value in attributes.items():
        made.set(key.rstrip("_").replace("_", "-"), printable_lines(str(value)))
    for child in children:
        if not isinstance(child, str):
            made.append(child)
        elif len(made):
            made[-1].tail = (made[-1].tail or "") + printable_lines(child)
        else:
            made.text = (made.text or "") + printable_lines(child)
    return made


def table(titles: Sequence[str], rows: Iterable[Sequence[Child]], **attributes: object) -> Element:
    head = element("tr", *(element("th", title) for title in titles))
    body = (element("tr", *(element("td", cell) for cell in row)) for row in rows)
    whole = element("table", element("thead", head), element("tbody", *body))
    return element("div", whole, class_="scrolls", **attributes)
