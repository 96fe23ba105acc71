"""Read `specs/*.txt`, which say how each TF1 name is called.

```
@ call math.                      a section: its template, and a prefix for its names
& axis=1, keepdims=True           other values, for each name below that has these parameters
cumsum cumprod: $(x) | axis=-1    names, their usual call, and its own other arguments
    more code                     an indented line goes on with the call, as a further statement
```

A section marked `packed` gives each `&` line's values in one call. `+` before a line or its
arguments leaves that case to the full run. `!` marks a call that must raise, and `?` arguments that
the tool must decline, so that TF1 is not asked.
"""

import ast
import re
from dataclasses import dataclass, field
from pathlib import Path

FOLDER = Path(__file__).with_name("specs")
Keywords = dict[str, ast.expr]


@dataclass
class Section:
    template: str
    prefix: str
    is_packed: bool
    values: list[Keywords] = field(default_factory=list)
    unasked: Keywords = field(default_factory=dict)


@dataclass
class Spec:
    section: Section
    code: str
    """With `$` for the name."""
    marks: str
    others: list[tuple[str, Keywords]]
    """Other arguments, each with its marks."""


def read() -> dict[str, list[Spec]]:
    found: dict[str, list[Spec]] = {}
    for path in sorted(FOLDER.glob("*.txt")):
        for entry in re.split(r"\n(?! )", path.read_text()):
            if entry.startswith("@"):
                template, *words = entry.split()[1:]
                prefix = next((word for word in words if word != "packed"), "")
                section = Section(template, prefix, "packed" in words)
            elif entry.startswith("&?"):
                section.unasked |= _keywords(entry[2:])
            elif entry.startswith("&"):
                section.values.append(_keywords(entry[1:]))
            elif entry and not entry.startswith("#"):
                marks, entry = _marked(entry)
                names, _, rest = entry.partition(":")
                code, *others = re.split(r"\s\| ", rest.replace("\n    ", "\n"))
                others = [(own, _keywords(text)) for own, text in map(_marked, others)]
                for name in names.split():
                    spec = Spec(section, code.strip(), marks, others)
                    found.setdefault(section.prefix + name, []).append(spec)
    return found


def _marked(text: str) -> tuple[str, str]:
    rest = text.lstrip("+!? ")
    return text.removesuffix(rest).replace(" ", ""), rest


def _keywords(text: str) -> Keywords:
    return {each.arg: each.value for each in ast.parse(f"f({text})").body[0].value.keywords}
