"""A Jupyter notebook as one Python text, and that text's edits put back into its cells.

The cells follow one another with numbered comments between them, as many as it takes for each
line of code to have the number that it has in the `.ipynb` file.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

from tfmigrate_rl.sources import json_spans, magics
from tfmigrate_rl.sources.limits import MAX_CODE_BYTES, too_large
from tfmigrate_rl.sources.line_ends import with_ends_of, with_lf

SUFFIX = ".ipynb"

_MARK = "# %% notebook cell "
_GAP = re.compile(rf"^(?:{_MARK}(\d+)\.\d+\n)+", re.MULTILINE)
_EDGES = re.compile(r"\A(?:[ \t]*\n)*|(?<=\n)(?:[ \t]*\n)*\Z")
_MOST_ALIGNED_LINES = 100_000


class NotebookError(ValueError):
    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


@dataclass(frozen=True)
class _Cell:
    number: int
    """From 1, with Markdown cells counted."""
    span: slice
    """Of its source in the JSON."""
    saved: str
    above: str
    code: str
    """As Python, without the blank lines around it, or an indentation of the whole."""
    below: str
    margin: str

    @classmethod
    def of(cls, number: int, span: slice, saved: str) -> "_Cell":
        text = with_lf(saved)
        above, below = _EDGES.findall(text)[:2]
        code = text[len(above) : len(text) - len(below)]
        # IPython runs a cell that is indented as a whole.
        margin = code[: len(code) - len(code.lstrip(" \t"))]
        if margin and not code.lstrip().startswith("#") and not re.search("'''|\"\"\"", code):
            code = re.sub(f"(?m)^{margin}(?=.)", "", code)
        else:
            margin = ""
        return cls(number, span, saved, above, magics.masked(code[:-1]) + "\n", below, margin)

    def saved_with(self, code: str) -> str:
        if magics.hidden(code) != magics.hidden(self.code):
            raise NotebookError(
                f"is left alone: the rewrite would move or drop a magic of cell {self.number}; "
                "give the magic a cell of its own"
            )
        code = re.sub("(?m)^(?=.)", self.margin, magics.unmasked(code))
        return with_ends_of(self.saved, self.above + code + self.below) if code else ""


class Notebook:
    def __init__(self, saved: str) -> None:
        self._saved = saved
        self._cells = _code_cells(saved)
        self.text = self._joined()

    def saved_with(self, text: str) -> str:
        """The notebook's JSON, with the sources of the cells that differ in `text` replaced."""
        head, *parts = _GAP.split(text)
        if [int(number) for number in parts[::2]] != [cell.number for cell in self._cells]:
            raise NotebookError("is left alone: the rewrite would merge cells; join them first")
        codes = [_EDGES.sub("", part) for part in parts[1::2]]
        if head.strip():
            codes[0] = head + codes[0]
        pieces, position = [], 0
        for cell, code in zip(self._cells, codes, strict=True):
            if code != cell.code:
                _check_whole(cell, code)
                source = self._spelled(cell, cell.saved_with(code))
                pieces += [self._saved[position : cell.span.start], source]
                position = cell.span.stop
        return "".join([*pieces, self._saved[position:]])

    def _joined(self) -> str:
        is_aligned = self._saved.count("\n") <= _MOST_ALIGNED_LINES
        lines: list[str] = []
        in_file, position = 0, 0
        for cell in self._cells:
            start = self._saved.index('"', cell.span.start)
            in_file += self._saved.count("\n", position, start)
            position = start
            wanted = in_file + cell.above.count("\n") if is_aligned else 0
            # The blank lines keep rules from taking the marks for a statement's comments.
            lines += [""] if lines else []
            marks = range(max(1, wanted - len(lines) - 1))
            lines += [*(f"{_MARK}{cell.number}.{count}" for count in marks), ""]
            lines += cell.code.split("\n")[:-1]
        return "".join(f"{line}\n" for line in lines)

    def _spelled(self, cell: _Cell, source: str) -> str:
        """`source` as JSON, laid out and escaped as the cell's old source is."""
        old = self._saved[cell.span]
        escapes = self._saved.isascii()
        if old.startswith('"'):
            return json.dumps(source, ensure_ascii=escapes)
        spans = list(json_spans.items(old, 0))
        known = {json.loads(old[span]): old[span] for span in spans}
        lines = re.findall(r"[^\n]*\n|[^\n]+", source)
        spelled = [known.get(line) or json.dumps(line, ensure_ascii=escapes) for line in lines]
        opening, closing = old[: spans[0].start], old[spans[-1].stop :]
        between = old[spans[0].stop : spans[1].start] if spans[1:] else "," + opening[1:]
        return opening + between.join(spelled) + closing if lines else "[]"


def cell_at(text: str, line: int) -> int | None:
    """The number of the cell that holds this line of a notebook's Python text."""
    for above in reversed(text.split("\n", line)[:line]):
        if above.startswith(_MARK):
            return int(above.removeprefix(_MARK).partition(".")[0])
    return None


def _check_whole(cell: _Cell, code: str) -> None:
    if not magics.parses(code):
        cause = f"is left alone: the rewrite would run a statement past cell {cell.number}"
        raise NotebookError(f"{cause}; join it with its neighbours first")


def _code_cells(saved: str) -> list[_Cell]:
    try:
        content = json.loads(saved)
    except json.JSONDecodeError as error:
        raise NotebookError(f"is not a notebook: its JSON: {error.msg}", error.lineno) from error
    except (RecursionError, ValueError) as error:
        raise NotebookError(f"is not a notebook: its JSON: {error}") from error
    if _get(content, "worksheets") is not None:
        raise NotebookError("is in notebook format 3; run `jupyter nbconvert --to notebook` on it")
    if not isinstance(cells := _get(content, "cells"), list):
        raise NotebookError("is not a notebook: it has no list of cells")
    language = _get(content, "metadata", "kernelspec", "language")
    language = language or _get(content, "metadata", "language_info", "name") or "python"
    if "python" not in str(language).lower():
        return []
    sources = [_source(number, cell) for number, cell in enumerate(cells, 1)]
    if sum(map(len, sources)) > MAX_CODE_BYTES:
        raise NotebookError(too_large("has code", MAX_CODE_BYTES))
    spans = json_spans.items(saved, json_spans.member(saved, 0, "cells").start)
    return [
        _Cell.of(number, json_spans.member(saved, span.start, "source"), source)
        for number, (span, source) in enumerate(zip(spans, sources, strict=True), 1)
        if source.strip()
    ]


def _source(number: int, cell: object) -> str:
    if not isinstance(kind := _get(cell, "cell_type"), str):
        raise NotebookError(f"is not a notebook: cell {number} has no type")
    source = _get(cell, "source") if kind == "code" else ""
    if not isinstance(source, str | list) or not all(isinstance(part, str) for part in source):
        raise NotebookError(f"is not a notebook: the source of cell {number} is not text")
    return "".join(source)


def _get(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
