"""Lists every way in which two runs disagree, given a matching of their variables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from tfmigrate_rl.model.verdicts import Counterexample
from tfmigrate_rl.probe.steering import SITE_RESULT
from tfmigrate_rl.verify.judging import closeness, initializers, matching, printing
from tfmigrate_rl.verify.judging.closeness import Kind, Mismatch
from tfmigrate_rl.verify.judging.layouts import Link
from tfmigrate_rl.verify.judging.states import (
    AT_THE_END,
    INITIAL,
    RUNNING,
    STRUCTURE,
    Runs,
    VariableCheck,
    compare_gradients,
    has_gradients,
)
from tfmigrate_rl.verify.running.traces import Array, Race, Variable

EXCERPT = 60


class Judgement:
    def __init__(self, runs: Runs, fixed: Sequence[Link]) -> None:
        self.runs = runs
        self.fixed = list(fixed)
        self.links = matching.complete(runs, fixed)
        self.checks = [VariableCheck(runs, link) for link in self.links]
        linked_old = {index for link in self.links for index in link.old}
        linked_new = {link.new for link in self.links}
        # A variable that the original never gave a value took no part in what it did.
        self.lost = [
            v
            for v in matching.compared(runs.old)
            if v.index not in linked_old and v.final is not None
        ]
        self.added = [
            v
            for v in matching.compared(runs.new)
            if v.index not in linked_new and (v.trainable or self._is_made_again(v))
        ]
        found = [*self._unmatched(), *self._repeated_draws()]
        for step in runs.common_steps():
            found += [*self._outputs(step), *self._input_gradients(step), *self._listing(step)]
        found += [mismatch for check in self.checks for mismatch in check.mismatches()]
        found += [*self._printed(), *self._ending(), *self._results()]
        self.mismatches = sorted(found, key=lambda m: (m.kind is not Kind.DIFFERS, m.when))

    @property
    def differences(self) -> int:
        return sum(mismatch.kind is Kind.DIFFERS for mismatch in self.mismatches)

    @property
    def is_numerical(self) -> bool:
        """Whether the sides have the same variables, and differ only in what they compute."""
        return all(mismatch.when[0] >= RUNNING for mismatch in self.mismatches)

    @property
    def leans_on_noise(self) -> bool:
        return self.runs.nudged is not None and not self.mismatches

    def updates(self) -> int:
        return min(self.runs.old.updates, self.runs.new.updates)

    def users(self, variable: Variable) -> list[int]:
        """The steps whose results depend on an original variable."""
        steps = self.runs.old.steps
        return [step for step in steps if self.runs.old.gradient(step, variable.index) is not None]

    def race_behind(self, first: Mismatch) -> Race | None:
        """A race of the original's that accounts for all the earliest differences."""
        races = {race.affected: race for race in self.runs.old.races}
        earliest = [m.variable for m in self.mismatches if m.when == first.when]
        return (
            races[first.variable]
            if first.variable in races and set(earliest) <= set(races)
            else None
        )

    def observed(self, steps: set[int]) -> bool:
        """Whether anything that TensorFlow computed was compared: in these steps, or a script."""
        runs = self.runs
        if steps:
            seen = [runs.old.steps[step] for step in runs.common_steps() if step in steps]
            has_numbers = any(kind == "array" for each in seen for _, kind, _ in each["outputs"])
            return has_numbers or any(each["changed"] or each["computed"] for each in seen)
        has_changed = any(len(check.old.moments) > 1 for check in self.checks)
        results = {name for name, *_ in self._comparable_results()}
        return has_changed or not {"printed", *results}.isdisjoint(runs.old.computed)

    def _is_made_again(self, frozen: Variable) -> bool:
        """A frozen variable with no original may be an optimizer's. But not if an earlier call
        made its like on the same line, and that one has an original."""
        steps = {
            check.new.step
            for check in self.checks
            if (check.new.line, check.new.shape) == (frozen.line, frozen.shape)
            and not check.new.trainable
        }
        return bool(steps) and frozen.step not in steps and len(frozen.moments) == 1

    def _unmatched(self) -> Iterator[Mismatch]:
        for variable in self.lost:
            yield _no_counterpart(variable, "", "no variable of its own")
        for variable in self.added:
            yield _no_counterpart(variable, "no such variable", "")

    def _repeated_draws(self) -> Iterator[Mismatch]:
        checks = [check for check in self.checks if check.link.arrange is None]
        sides = [check.old for check in checks], [check.new for check in checks]
        for first, second in initializers.repeated_draws(*sides):
            old, new = checks[second].old, checks[second].new
            copy = f"the same numbers as {checks[first].new.name}, since one seed draws both"
            example = Counterexample(
                f"variable {old.name}", initializers.WHEN, "numbers of its own", copy, new.line
            )
            yield Mismatch(Kind.DIFFERS, example, old.step, (INITIAL, old.index))
        twins: dict[str, VariableCheck] = {}
        for check in (check for check in checks if check.old.seeded and check.old.draw):
            twin = twins.setdefault(str(check.old.draw), check)
            if twin is not check and not (check.new.draw and check.new.draw == twin.new.draw):
                copy = f"the same numbers as {twin.old.name}, since one seed draws both"
                example = Counterexample(
                    check.subject, initializers.WHEN, copy, "numbers of its own", check.new.line
                )
                yield Mismatch(Kind.DIFFERS, example, check.old.step, (INITIAL, check.old.index))

    def _outputs(self, step: int) -> Iterator[Mismatch]:
        runs = self.runs
        old, new = runs.old.steps[step], runs.new.steps[step]
        when, order = f"in {runs.labels[step]}", (RUNNING, runs.tick(step) - 1)
        counterparts = _counterparts(old["outputs"], new["outputs"])
        for place, (path, kind, value) in enumerate(old["outputs"]):
            other = counterparts[place]
            is_optional = old["effect"] or path.startswith(".")
            if kind == "object" or value == "None" or (is_optional and other[1] != kind):
                continue
            subject = f"attribute {path[1:]}" if path.startswith(".") else f"output {path}".strip()
            if kind == other[1] == "array":
                pair = runs.old.arrays[value], runs.new.arrays[other[2]]
                found = closeness.judge(*pair, self._nudged_output(step, place), closeness.OUTPUT)
                if found and not (old["effect"] and pair[0].shape != pair[1].shape):
                    example = closeness.example(subject, when, *pair, new["line"])
                    yield Mismatch(found, example, step, order)
                elif old["tensors"] and new["tensors"] and pair[0].dtype != pair[1].dtype:
                    dtypes = pair[0].dtype.name, pair[1].dtype.name
                    example = Counterexample(subject, when, *dtypes, location=new["line"])
                    yield Mismatch(Kind.DIFFERS, example, step, order)
            elif (kind, value) != tuple(other[1:]):
                shown = [
                    "numbers" if k == "array" else v for k, v in ((kind, value), tuple(other[1:]))
                ]
                example = Counterexample(subject, when, shown[0], shown[1], new["line"])
                yield Mismatch(Kind.DIFFERS, example, step, order)

    def _nudged_output(self, step: int, place: int) -> Array | None:
        nudged = self.runs.nudged
        outputs = nudged.steps.get(step, {}).get("outputs", ()) if nudged else ()
        return nudged.arrays.get(outputs[place][2]) if nudged and place < len(outputs) else None

    def _input_gradients(self, step: int) -> Iterator[Mismatch]:
        runs = self.runs
        if not has_gradients(runs, step):
            return
        new = runs.new.steps[step]
        names = {*runs.old.steps[step]["gradients"], *(new["gradients"] or ())}
        for name in sorted(name for name in names if not name.isdigit()):
            pair = runs.old.gradient(step, name), runs.new.gradient(step, name)
            nudged = runs.nudged.gradient(step, name) if runs.nudged else None
            subject = f"gradient of {name}"
            yield from compare_gradients(runs, step, subject, *pair, nudged, new["line"])

    def _listing(self, step: int) -> Iterator[Mismatch]:
        """RLlib saves, copies and trains only what a model lists."""
        old, new = (trace.steps[step]["listing"] for trace in (self.runs.old, self.runs.new))
        for check in self.checks if old is not None else ():
            listed = check.old.index in old, check.new.index in (new or ())
            if listed == (True, False) and self._is_anothers(check.old, step):
                continue
            if listed[0] != listed[1] and (listed[0] or check.new.trainable):
                shown = ["in variables()" if is_in else "not in variables()" for is_in in listed]
                when = f"after {self.runs.labels[step]}"
                example = Counterexample(check.subject, when, shown[0], shown[1], check.new.line)
                yield Mismatch(Kind.DIFFERS, example, step, (STRUCTURE, -1))

    def _is_anothers(self, variable: Variable, step: int) -> bool:
        """A model that registered a collection also got the weights of earlier policies."""
        users = self.users(variable)
        return bool(users) and users[0] < step and step not in users

    def _printed(self) -> Iterator[Mismatch]:
        runs = self.runs
        for_symbols = printing.printed_symbols(runs.old.printed)
        old, new = (printing.tokens(trace.printed, for_symbols) for trace in (runs.old, runs.new))
        nudged = printing.tokens(runs.nudged.printed, for_symbols) if runs.nudged else None
        found = printing.first_difference(old, new, nudged)
        if found is None and len(old) != len(new):
            longer, trace = (old, runs.old) if len(old) > len(new) else (new, runs.new)
            shared = min(len(old), len(new))
            if not trace.stopped or longer[shared].part < trace.printed_mark:
                is_repeatable = nudged is None or len(nudged) == len(old)
                found = shared, Kind.DIFFERS if is_repeatable else Kind.UNSTABLE
        if found is None:
            return
        place, kind = found
        part = (old[place] if place < len(old) else old[-1] if old else new[place]).part
        steps = [i for i, seen in runs.old.steps.items() if part < seen["printed"][1]]
        line = (new[place] if place < len(new) else old[place]).line
        shown = _excerpt(old, place), _excerpt(new, place)
        example = Counterexample("printed text", f"in line {part + 1} of it", *shown, line)
        yield Mismatch(kind, example, steps[0] if steps else -1, (AT_THE_END, -1))

    def _ending(self) -> Iterator[Mismatch]:
        old, new = self.runs.old, self.runs.new
        if bool(old.stopped) != bool(new.stopped) and abs(old.updates - new.updates) > 2:
            shown = [f"{'over ' if t.stopped else ''}{t.updates} updates" for t in (old, new)]
            example = Counterexample("the length of training", "in all", shown[0], shown[1])
            yield Mismatch(Kind.DIFFERS, example, when=(AT_THE_END, 1 << 30))

    def _results(self) -> Iterator[Mismatch]:
        old, new, nudged = self.runs.old, self.runs.new, self.runs.nudged
        compared = {name for name, *_ in self._comparable_results()}
        sites = [] if new.stopped else [x for x in old.results if x.startswith(SITE_RESULT)]
        for name in (each for each in sites if each not in compared):
            example = Counterexample(name, "on its own", "arrays", "other shapes or types")
            yield Mismatch(Kind.DIFFERS, example, when=(AT_THE_END, 1 << 29))
        noise: dict[str, float] = defaultdict(float)
        for name, number, key, other in self._comparable_results():
            again = (
                nudged.arrays.get(nudged.results.get(name, {}).get(number, "")) if nudged else None
            )
            pair = old.arrays[key], new.arrays[other]
            kind = closeness.judge(*pair, again, closeness.OUTPUT, 1e-5, earlier_noise=noise[name])
            if again is not None and again.shape == pair[0].shape:
                noise[name] = max(noise[name], closeness.distance(pair[0], again))
            if kind and kind is not Kind.NAN:
                count = old.result_counts.get(name)
                when = (
                    "on the way" if not count else f"number {number}" if count > 1 else "at the end"
                )
                example = closeness.example(name, when, *pair, None)
                yield Mismatch(kind, example, when=(AT_THE_END, 1 << 29))

    def _comparable_results(self) -> Iterator[tuple[str, str, str, str]]:
        """Names may mean other things after a migration, so only those of one size are compared."""
        old, new = self.runs.old, self.runs.new
        for name, keys in old.results.items():
            others = new.results.get(name, {})
            is_as_often = old.result_counts.get(name) == new.result_counts.get(name)
            if is_as_often or (old.stopped and new.stopped):
                for number, key in keys.items():
                    other = others.get(number)
                    if other and old.arrays[key].shape == new.arrays[other].shape:
                        yield name, number, key, other


def _counterparts(old: list[Any], new: list[Any]) -> list[Any]:
    """Attributes go by name, and the parts of a result by position."""
    attributes = {leaf[0]: leaf for leaf in new if leaf[0].startswith(".")}
    results = [leaf for leaf in new if not leaf[0].startswith(".")]
    count = sum(not leaf[0].startswith(".") for leaf in old)
    absent = ["", "text", "nothing" if len(results) < count else f"{len(results)} values"]
    by_position = results if len(results) == count else [absent] * count
    return [*by_position, *(attributes.get(leaf[0], absent) for leaf in old[count:])]


def _no_counterpart(variable: Variable, old: str, new: str) -> Mismatch:
    kind = f"a {'trainable' if variable.trainable else 'frozen'} {list(variable.shape)} variable"
    subject = f"variable {variable.name}"
    line = variable.line if old or not variable.line else f"{variable.line} of the original"
    example = Counterexample(subject, "as created", old or kind, new or kind, line)
    return Mismatch(Kind.DIFFERS, example, variable.step, (STRUCTURE, variable.index))


def _excerpt(found: Sequence[printing.Token], place: int) -> str:
    if place >= len(found):
        return "nothing more"
    before = [token.text for token in found[max(0, place - 4) : place]]
    return " ".join([*before, f"»{found[place].text}«"])[-EXCERPT:]
