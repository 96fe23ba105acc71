"""Searches for arguments that the original accepts, led by its errors and by how far it got."""

import heapq
import itertools
import json
import linecache
import os
import re
from typing import Any, Callable, Dict, Iterator, List, Optional, Sequence, Set, Tuple

import numpy as np

from ..context import project_root
from ..seeding.determinism import cpu_time, real_time
from . import guesses
from .guesses import BATCH, Spec

Arguments = Dict[str, Spec]

MAX_TRIALS, MAX_SECONDS = 150, 12
SHARE_OF_TIME_LEFT = 1 / 3
TRIALS_TO_IMPROVE = 12
PROGRESS_BONUS = 40
FEED = re.compile(r"feed value of shape \((.*?)\) for Tensor '?(.*?):\d.*?has shape '?\((.*?)\)")
KERAS_FEED = re.compile(r"expected shape=\((.*?)\), found shape=\((.*?)\)")
CONSTANT = re.compile(r"holds (\d+) values for shape \[(.*?)\]")
SHARED = re.compile(r"specified shape \((.*?)\) and found shape \((.*?)\)")
LENGTH = re.compile(r"[\[(](\d+)[\]),]")
UNEQUAL = re.compile(r"Dimensions must be equal, but are (\d+) and (\d+)")
WRONG_KIND = re.compile(r"Expected \w+ for (argument|attr)")
# No other arguments would help.
FINAL = re.compile(
    r"already exists|verification does not allow|needs a (placeholder|real TF 1)|took too long"
)


class Trial:
    """How one call went. `weak` means that it ran, and gave nothing or NaN to compare."""

    def __init__(self, error: Optional[Dict[str, Any]], progress: int, weak: bool = False) -> None:
        self.error = error
        self.progress = progress
        self.weak = weak
        # How many operations it added to the graph, which shows progress inside a library.
        self.depth = 0
        # The parameter whose argument could not be made.
        self.unmade: Optional[str] = None
        # What the placeholders take to which arguments were fed as they came.
        self.fed: Arguments = {}

    @property
    def reach(self) -> Tuple[bool, int, bool]:
        """Among those that fail at one line. A run checks its feeds before it computes."""
        return not WRONG_KIND.search(self.message), self.depth, not FEED.search(self.message)

    @property
    def message(self) -> str:
        return "{type}: {message}".format(**self.error) if self.error else ""


class ArgumentSpace:
    """The arguments that may be tried for one callable."""

    def __init__(self, style: str, has_rllib: bool, numbers: List[int], texts: List[str]) -> None:
        self.style = style
        self.has_rllib = has_rllib
        self.numbers = numbers
        self.texts = texts
        self.free: List[str] = []
        self.optional: List[str] = []
        # Those whose values the project's own calls gave.
        self.seen: Set[str] = set()

    def neighbours(self, state: Arguments, trial: Trial) -> Iterator[Arguments]:
        message = trial.message
        names = self._by_blame(trial)
        arrays = [name for name in names if "shape" in state.get(name, {})]
        fed = {name: guesses.widened(trial.fed[name]) for name in arrays if name in trial.fed}
        yield dict(state, **fed)
        yield from _as_fed(state, arrays, message)
        yield from _as_flattened(state, arrays, message)
        yield from _as_initialized(state, arrays, message)
        yield from _as_multiplied(state, arrays, message)
        if "index out of range" in message:  # as in `x.shape[3] + y.shape[3]`
            picture = guesses.for_name("image", self.style, False)[0]
            yield dict(state, **dict.fromkeys(arrays, picture))
        if trial.weak:
            positive = {"low": 0.1, "high": 0.9}
            floats = [name for name in arrays if "float" in state[name].get("dtype", "float")]
            yield dict(state, **{name: dict(state[name], **positive) for name in floats})
        texts = [name for name in names if isinstance(state.get(name, {}).get("value"), str)]
        if trial.weak or re.search(
            r"Key|nhashable|Unknown|NotImpl|Assert|nvalid|nsupported", message
        ):
            for name, text in itertools.product(dict.fromkeys(names[:1] + texts), self.texts[:20]):
                yield dict(state, **{name: {"value": text}})
        if "NoneType" in message:
            for name in self.optional:
                yield dict(state, **{name: self._guesses(name)[0]})
        for spec in guesses.for_error(message, self.style):
            for name in names[:3]:
                yield dict(state, **{name: spec})
        yield from self._resized(state, arrays, message)
        for name in names:
            for spec in self._guesses(name):
                yield dict(state, **{name: spec})
        for spec, name in itertools.product(guesses.ANYTHING, names):
            yield dict(state, **{name: guesses.styled(spec, self.style)})

    def _guesses(self, name: str) -> List[Spec]:
        return guesses.for_name(name, self.style, self.has_rllib)

    def _by_blame(self, trial: Trial) -> List[str]:
        """Guessed parameters come first, and among them those named on the lines that failed."""
        text = ""
        for place in (trial.error or {}).get("lines", ()):
            path, _, line = place.rpartition(":")
            text += linecache.getline(os.path.join(project_root(), path), int(line))
        words = set(re.findall(r"\w+", text))
        return sorted(self.free, key=lambda name: (name in self.seen, name not in words))

    def _resized(self, state: Arguments, arrays: List[str], message: str) -> Iterator[Arguments]:
        wide = [name for name in arrays if len(state[name]["shape"]) > (self.style != "single")]
        if not re.search(r"[sS]hape|[dD]imension|size|broadcast", message):
            return
        said = [int(n) for n in re.findall(r"(?<![\w.:/])\d{1,4}(?![\w.:/])", message)]
        sizes = [n for n in dict.fromkeys([*said, *self.numbers]) if n > 0 and n != BATCH][:6]
        for size in sizes:
            yield dict(state, **{name: _with_width(state[name], size) for name in wide})
        for width in dict.fromkeys(state[name]["shape"][-1] for name in wide):
            alike = [name for name in wide if state[name]["shape"][-1] == width]
            for size in sizes if 1 < len(alike) < len(wide) else ():
                yield dict(state, **{name: _with_width(state[name], size) for name in alike})
        for size, name in itertools.product(sizes, wide):
            yield dict(state, **{name: _with_width(state[name], size)})


def _with_width(spec: Spec, width: int) -> Spec:
    return dict(spec, shape=[*spec["shape"][:-1], width])


def _sizes(text: str) -> List[Optional[int]]:
    return [int(n) if n.isdigit() else None for n in re.findall(r"\d+|\?|None", text)]


def _as_fed(state: Arguments, arrays: List[str], message: str) -> Iterator[Arguments]:
    """A failed feed says exactly what shape it wanted."""
    match, of_keras = FEED.search(message), KERAS_FEED.search(message)
    if match:
        got, wanted = _sizes(match.group(1)), _sizes(match.group(3))
    elif of_keras:
        got, wanted = _sizes(of_keras.group(2)), _sizes(of_keras.group(1))
        got[:1] = [BATCH] if got[:1] == [None] else got[:1]
    else:
        return
    placeholder = match.group(2).rpartition("/")[2].lower() if match else "input"
    shapes: Dict[str, Any] = {}
    for name in sorted(arrays, key=lambda name: name.lower() not in placeholder):
        shape = state[name]["shape"]
        added = len(got) - len(shape)
        if added >= 0 and got[added:] == shape:
            resized = [size or BATCH for size in wanted[added:]]
            shapes[name] = dict(state[name], shape=resized)
            if len(resized) > len(shape) and len(shape) <= 1:
                yield dict(state, **{name: dict(shapes[name], dtype="float64", low=-1, high=1)})
            yield dict(state, **{name: shapes[name]})
    yield dict(state, **shapes)


def _as_flattened(state: Arguments, arrays: List[str], message: str) -> Iterator[Arguments]:
    """An argument that is reshaped to a column has one number for each example."""
    lengths = [int(each) for each in LENGTH.findall(message)]
    for name in arrays:
        shape = state[name]["shape"]
        if len(shape) > 1 and shape[0] != np.prod(shape) and np.prod(shape) in lengths:
            yield dict(state, **{name: dict(state[name], shape=shape[:1])})


def _lacking_inputs(message: str) -> int:
    """A constant initializer or a shared variable says how many inputs its layer should have."""
    constant, shared = CONSTANT.search(message), SHARED.search(message)
    shape: Any = _sizes(constant.group(2) if constant else shared.group(1) if shared else "")
    if len(shape) < 2 or not all(shape):
        return 0
    found: Any = _sizes(constant.group(1) if constant else shared.group(2) if shared else "")
    return int(np.prod(found) // (np.prod(shape) // shape[-2]) - shape[-2])


def _as_initialized(state: Arguments, arrays: List[str], message: str) -> Iterator[Arguments]:
    lacking = _lacking_inputs(message)
    if not lacking:
        return
    wide = [name for name in arrays if len(state[name]["shape"]) > 1]
    for name in wide:
        if state[name]["shape"][-1] + lacking > 0:
            yield dict(
                state, **{name: _with_width(state[name], state[name]["shape"][-1] + lacking)}
            )
    rest = sum(state[name]["shape"][-1] for name in wide) + lacking - len(wide) + 1
    if len(wide) > 1 and rest > 0:
        narrow = {name: _with_width(state[name], 1) for name in wide[1:]}
        yield dict(state, **narrow, **{wide[0]: _with_width(state[wide[0]], rest)})
    for name, spec in state.items():
        if type(spec.get("value")) is int and spec["value"] + lacking > 0:
            yield dict(state, **{name: {"value": spec["value"] + lacking}})


def _as_multiplied(state: Arguments, arrays: List[str], message: str) -> Iterator[Arguments]:
    """Arguments of one width, such as the parts of a state, may be off by what the error says."""
    match = UNEQUAL.search(message)
    wide = [name for name in arrays if len(state[name]["shape"]) > 1]
    for width in dict.fromkeys(state[name]["shape"][-1] for name in wide):
        alike = [name for name in wide if state[name]["shape"][-1] == width]
        size = width + int(match.group(2)) - int(match.group(1)) if match else 0
        if size > 0:
            yield dict(state, **{name: _with_width(state[name], size) for name in alike})


def search(
    starts: Sequence[Tuple[ArgumentSpace, Arguments]],
    attempt: Callable[[Arguments], Trial],
    seconds_left: float,
) -> Tuple[Arguments, Trial]:
    """The first arguments that work well or, failing that, those that got furthest."""
    order = itertools.count()
    queue = [(3 * i, next(order), space, state) for i, (space, state) in enumerate(starts)]
    seen: Set[str] = set()
    messages: Set[str] = set()
    best: Optional[Tuple[Arguments, Trial]] = None
    remaining, deadline = MAX_TRIALS, cpu_time() + MAX_SECONDS
    # Several hopeless searches must not use up the time of the whole job.
    latest = real_time() + seconds_left * SHARE_OF_TIME_LEFT
    while queue and remaining > 0:
        if best is not None and (cpu_time() > deadline or real_time() > latest):
            break
        cost, _, space, state = heapq.heappop(queue)
        key = json.dumps(state, sort_keys=True)
        if key in seen:
            continue
        seen.add(key)
        remaining -= 1
        trial = attempt(state)
        if trial.unmade and guesses.is_recipe(state[trial.unmade]):
            return state, trial
        is_final = trial.error and (trial.error["missing"] or FINAL.search(trial.message))
        if (not trial.error and not trial.weak) or (is_final and not (best and best[1].weak)):
            return state, trial
        # TensorFlow numbers its ops, so one mistake never reads quite the same twice.
        mistake = space.style + re.sub(r"_\d+", "", trial.message)
        if best is None or (trial.weak, trial.progress) > (best[1].weak, best[1].progress):
            cost -= PROGRESS_BONUS if best else 0
            remaining = min(remaining, TRIALS_TO_IMPROVE) if trial.weak else remaining
            best = state, trial
        elif trial.progress < best[1].progress or mistake in messages:
            continue
        elif trial.reach > best[1].reach:
            cost, best = cost - PROGRESS_BONUS, (best if best[1].weak else (state, trial))
        messages.add(mistake)
        for rank, neighbour in enumerate(space.neighbours(state, trial)):
            heapq.heappush(queue, (cost + rank, next(order), space, neighbour))
    assert best is not None
    return best
