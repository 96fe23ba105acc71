"""The ways in which a migrated variable may hold the original's numbers in another order."""

from __future__ import annotations

import functools
import operator
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tfmigrate_rl.verify.running.traces import Array, Variable

# Where each of the new cell's gates is among TF1's (input, candidate, forget, output), and the
# bias that TF1 adds to its forget gate at run time, if the new cell keeps that in its variable.
LSTM_LAYOUTS = (((0, 2, 1, 3), 1.0), ((0, 2, 1, 3), 0.0), ((0, 1, 2, 3), 0.0))
FORGET_GATE = 2


@dataclass(frozen=True, eq=False)
class Link:
    """A migrated variable, and the original ones that it is made from."""

    old: tuple[int, ...]
    new: int
    arrange: Callable[..., Array] | None = None
    offset: Array | None = None
    layout: str = ""

    def gradient(self, parts: Sequence[Array]) -> Array:
        return self.arrange(*parts) if self.arrange else parts[0]

    def value(self, parts: Sequence[Array]) -> Array:
        arranged = self.gradient(parts)
        return arranged if self.offset is None else (arranged + self.offset).astype(arranged.dtype)


def hypotheses(old: Sequence[Variable], new: Sequence[Variable]) -> Iterator[list[Link]]:
    """Sets of links that would account for variables whose shapes only one side has."""
    seen = set()
    for gates, forget_bias in LSTM_LAYOUTS:
        links = _links(list(old), list(new), gates, forget_bias)
        key = tuple(link.layout for link in links)
        if links and key not in seen:
            seen.add(key)
            yield links


def _links(
    old: list[Variable], new: list[Variable], gates: tuple[int, ...], forget_bias: float
) -> list[Link]:
    surplus = Counter(v.shape for v in old) - Counter(v.shape for v in new)
    wanted = Counter(v.shape for v in new) - Counter(v.shape for v in old)
    finders = (functools.partial(_lstm, gates, forget_bias), _gru, _simple_rnn, _rearranged)
    links: list[Link] = []
    for finder in finders:
        for start, first in enumerate(old):
            if not surplus[first.shape] or any(first.index in link.old for link in links):
                continue
            for place, other in enumerate(new):
                is_free = all(link.new != other.index for link in links)
                is_plausible = wanted[other.shape] or finder is not _rearranged
                found = finder(old[start:], new[place:]) if is_free and is_plausible else []
                if found:
                    surplus[first.shape] -= 1
                    links += found
                    break
    return links


def _cell(new: list[Variable], gates: int) -> tuple[int, int] | None:
    """The inputs and units of a Keras cell whose kernel, recurrent kernel and bias come next."""
    shapes = [variable.shape for variable in new[:3]]
    if len(shapes) < 3 or len(shapes[0]) != 2 or len(shapes[1]) != 2:
        return None
    inputs, units = shapes[0][0], shapes[1][0]
    width = gates * units
    return (inputs, units) if shapes == [(inputs, width), (units, width), (width,)] else None


def _split_kernel(
    kernels: tuple[int, ...], new: list[Variable], join: Callable[..., Array], layout: str
) -> list[Link]:
    inputs = new[0].shape[0]
    return [
        Link(kernels, new[0].index, lambda *parts: join(*parts)[:inputs], layout=layout),
        Link(kernels, new[1].index, lambda *parts: join(*parts)[inputs:], layout=layout),
    ]


def _lstm(
    gates: tuple[int, ...], forget_bias: float, old: list[Variable], new: list[Variable]
) -> list[Link]:
    inputs, units = _cell(new, 4) or (0, 0)
    if not units or [v.shape for v in old[:2]] != [(inputs + units, 4 * units), (4 * units,)]:
        return []

    def reorder(values: Array) -> Array:
        parts = np.split(values, 4, axis=-1)
        return np.concatenate([parts[gate] for gate in gates], axis=-1)

    offset = np.repeat([forget_bias * (gate == FORGET_GATE) for gate in gates], units)
    order = "".join("ijfo"[gate] for gate in gates)
    layout = f"an LSTM with gates {order} and {forget_bias:g} added to the forget bias"
    bias = Link((old[1].index,), new[2].index, reorder, offset, layout)
    return [*_split_kernel((old[0].index,), new, reorder, layout), bias]


def _gru(old: list[Variable], new: list[Variable]) -> list[Link]:
    inputs, units = _cell(new, 3) or (0, 0)
    expected = [(inputs + units, 2 * units), (2 * units,), (inputs + units, units), (units,)]
    if not units or [variable.shape for variable in old[:4]] != expected:
        return []

    def join(gates: Array, candidate: Array) -> Array:
        reset, update = np.split(gates, 2, axis=-1)
        return np.concatenate([update, reset, candidate], axis=-1)

    layout = "a GRU in Keras's layout"
    bias = Link((old[1].index, old[3].index), new[2].index, join, layout=layout)
    return [*_split_kernel((old[0].index, old[2].index), new, join, layout), bias]


def _simple_rnn(old: list[Variable], new: list[Variable]) -> list[Link]:
    inputs, units = _cell(new, 1) or (0, 0)
    if not units or old[0].shape != (inputs + units, units):
        return []
    return _split_kernel((old[0].index,), new, np.asarray, "an RNN with its kernel in two parts")


def _rearranged(old: list[Variable], new: list[Variable]) -> list[Link]:
    before, after = old[0], new[0]
    if [size for size in before.shape if size > 1] == [size for size in after.shape if size > 1]:
        reshape = operator.methodcaller("reshape", after.shape)
        return [Link((before.index,), after.index, reshape, layout="reshaped")]
    if len(before.shape) == 2 and before.shape == after.shape[::-1]:
        return [Link((before.index,), after.index, np.transpose, layout="transposed")]
    return []
