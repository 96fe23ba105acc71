"""Edit the mappings of a YAML text by node, keeping its comments and layout."""

from collections import defaultdict
from collections.abc import Callable, Mapping

import yaml
from yaml import MappingNode, Node, ScalarNode

Tree = dict[str, object]
"""New entries. A value is a constant, a `Tree`, or the node whose text it takes."""


def scalar(value: object) -> str:
    return str(yaml.safe_dump([value], default_flow_style=True, width=1 << 20)).strip()[1:-1]


class YamlEditor:
    def __init__(self, text: str) -> None:
        self._text = text
        self._replaced: dict[Node, str] = {}
        self._removed: dict[MappingNode, set[Node]] = defaultdict(set)
        self.added: dict[MappingNode, Tree] = defaultdict(dict)

    def replace(self, node: ScalarNode, value: object) -> None:
        anchor = self._source(node).partition(" ")[0] + " " if self._source(node)[:1] == "&" else ""
        self._replaced[node] = anchor + scalar(value)

    def remove(self, mapping: MappingNode, key: Node) -> None:
        self._removed[mapping].add(key)

    def result(self) -> str:
        return self._rendered(0, len(self._text))

    def _source(self, node: Node) -> str:
        return self._text[node.start_mark.index : _end(node)]

    def _rendered(self, start: int, end: int) -> str:
        parts = []
        for first, last, write in sorted(self._edits(), key=_outer_first):
            if start <= first and last <= end:
                parts += [self._text[start:first], write()]
                start = last
        return "".join([*parts, self._text[start:end]])

    def _edits(self) -> list[tuple[int, int, Callable[[], str]]]:
        edits: list[tuple[int, int, Callable[[], str]]] = [
            (node.start_mark.index, _end(node), text.__str__)
            for node, text in self._replaced.items()
        ]
        for mapping in {**self._removed, **self.added}:
            if mapping.flow_style:
                edits.append((mapping.start_mark.index, _end(mapping), self._flow(mapping)))
                continue
            for key, value in mapping.value:
                if key in self._removed[mapping]:
                    first = key.start_mark.index - key.start_mark.column
                    edits.append((first, self._line_end(key, value), str))
            end = self._line_end(*mapping.value[-1])
            edits.append((end, end, _Block(self, mapping)))
        return edits

    def _line_end(self, key: Node, value: Node) -> int:
        """An alias has the marks of what it stands for, which lie further up."""
        return self._text.index("\n", max(_end(key), _end(value)) - 1) + 1

    def _flow(self, mapping: MappingNode) -> Callable[[], str]:
        def write() -> str:
            kept = (pair for pair in mapping.value if pair[0] not in self._removed[mapping])
            old = [self._rendered(key.start_mark.index, _end(value)) for key, value in kept]
            new = self._inline(self.added[mapping])[1:-1]
            opening = self._source(mapping).partition("{")[0]
            return f"{opening}{{{', '.join(filter(None, [*old, new]))}}}"

        return write

    def _inline(self, value: object) -> str:
        if isinstance(value, Mapping):
            return f"{{{', '.join(f'{name}: {self._inline(x)}' for name, x in value.items())}}}"
        if isinstance(value, ScalarNode):
            return self._replaced.get(value) or (
                scalar(value.value) if value.style else value.value
            )
        if isinstance(value, MappingNode):
            return self._inline({key.value: each for key, each in value.value})
        if isinstance(value, Node):
            return f"[{', '.join(map(self._inline, value.value))}]"
        return scalar(value)

    def lines(self, tree: Mapping[str, object], margin: str, unit: str) -> str:
        return "".join(
            f"{margin}{name}:\n{self.lines(value, margin + unit, unit)}"
            if isinstance(value, Mapping) and value
            else f"{margin}{name}: {self._inline(value)}\n"
            for name, value in tree.items()
        )

    @property
    def unit(self) -> str:
        lines = (line for line in self._text.split("\n") if line.strip()[:1] not in "#-")
        return " " * next(filter(None, (len(x) - len(x.lstrip(" ")) for x in lines)), 2)


class _Block:
    """The lines that go at the end of a block mapping."""

    def __init__(self, editor: YamlEditor, mapping: MappingNode) -> None:
        self._editor, self._mapping = editor, mapping
        self.column: int = mapping.value[0][0].start_mark.column

    def __call__(self) -> str:
        editor = self._editor
        return editor.lines(editor.added[self._mapping], " " * self.column, editor.unit)


def _outer_first(edit: tuple[int, int, Callable[[], str]]) -> tuple[int, ...]:
    """Of the mappings that end on one line, the innermost is extended first."""
    first, last, write = edit
    return first, last > first, -last, -getattr(write, "column", 0)


def _end(node: Node) -> int:
    """A block's own end mark is at the next token, beyond any comments."""
    while not isinstance(node, ScalarNode) and not getattr(node, "flow_style", True):
        last = node.value[-1]
        node = max(last, key=_end) if isinstance(last, tuple) else last
    return int(node.end_mark.index)
