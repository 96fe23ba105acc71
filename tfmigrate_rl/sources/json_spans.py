"""Where values are in a JSON text, so that one can be replaced and all else stay as it was."""

import json
import re
from collections.abc import Iterator

_DECODER = json.JSONDecoder()
_TOKEN = re.compile(r"[^\s,:]")


def items(text: str, start: int) -> Iterator[slice]:
    """The values of the array, or the keys and values of the object, at `start` of valid JSON."""
    position = _skip(text, _skip(text, start) + 1)
    while text[position] not in "]}":
        _, end = _DECODER.raw_decode(text, position)
        yield slice(position, end)
        position = _skip(text, end)


def member(text: str, start: int, key: str) -> slice:
    """The value that the object at `start` has under `key`: its last, as for `json.loads`."""
    spans = list(items(text, start))
    pairs = zip(spans[::2], spans[1::2], strict=True)
    return {json.loads(text[name]): value for name, value in pairs}[key]


def _skip(text: str, position: int) -> int:
    token = _TOKEN.search(text, position)
    return token.start() if token else len(text)
