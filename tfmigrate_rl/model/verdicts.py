"""What the verifier is given, and what it gives back."""

from __future__ import annotations

import dataclasses
import enum
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from tfmigrate_rl.model.numpy_uses import OldNumpyUse

Progress = Callable[[int, int, str], None]
ACCEPTED = "accepted"
# The module that the tool adds is tested with the tool, and no project uses all of it.
SUPPORT_MODULE = "tf2_support.py"
_ORIGINAL_FAILED = tuple(
    f"the original {words}" for words in ("could not be run", "needs", "stopped with")
)


class Verdict(enum.Enum):
    """Listed from best to worst."""

    EQUIVALENT = "equivalent"
    REPAIRED = "repaired"
    UNVERIFIED = "unverified"
    DIFFERS = "differs"

    @property
    def passed(self) -> bool:
        return self in (Verdict.EQUIVALENT, Verdict.REPAIRED)


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """Nothing judged is never a pass."""
    return max(verdicts, key=list(Verdict).index, default=Verdict.UNVERIFIED)


def overall(models: Iterable[ModelResult]) -> Verdict:
    """An accepted difference is the verdict only where every other model passed."""
    counted = [model for model in models if model.counts]
    failed = [model for model in counted if not model.passed]
    return worst(model.verdict for model in failed or counted)


class Observer(Protocol):
    """Is told what the verifier is doing, from any thread."""

    def warning(self, message: str) -> None: ...

    def examining(self, files: Sequence[Path]) -> None: ...

    def judged(self, files: Sequence[Path], outcome: Outcome, total: int) -> None: ...


@dataclass(frozen=True)
class VerifierSettings:
    python: str | None = None
    baseline_python: str | None = None
    timeout: float = 120.0
    memory_mb: int = 4096
    jobs: int | None = None
    cache: bool = True
    updates: int = 50
    """A script is stopped once it has changed some variable this many times."""
    time_budget: float = math.inf


@dataclass(frozen=True)
class Candidate:
    """One all-or-nothing change: new contents by absolute path under the project folder."""

    root: Path
    files: Mapping[Path, bytes]
    ported: Mapping[Path, bytes] = field(default_factory=dict)
    """What both sides have in the place of Python 2 files, before `files` is laid over one."""

    @property
    def paths(self) -> set[str]:
        return {path.relative_to(self.root).as_posix() for path in self.files}

    def is_part_of(self, whole: Candidate) -> bool:
        """If so, it has been run with the whole, and passes with it."""
        own, all_of = (
            {item for item in each.files.items() if item[0].name != SUPPORT_MODULE}
            for each in (self, whole)
        )
        return self.root == whole.root and own < all_of


@dataclass(frozen=True)
class VariableRow:
    """An original variable and the migrated one that behaves as it does."""

    old: str | None
    new: str | None
    shape: tuple[int, ...]
    shared_by: tuple[str, ...] = ()
    difference: float | None = None


@dataclass(frozen=True)
class Counterexample:
    subject: str
    step: str
    old: str
    new: str
    location: str | None = None

    @property
    def gist(self) -> str:
        return self.new if self.subject == "an error" else self.subject


@dataclass(frozen=True)
class ModelResult:
    name: str
    kind: str
    verdict: Verdict
    reason: str = ""
    remedy: str = ""
    entry: str = ""
    """A model's description, or the acceptance of its difference, to paste into pyproject.toml."""
    counterexample: Counterexample | None = None
    variables: tuple[VariableRow, ...] = ()
    tied: tuple[str, ...] = ()
    """Variables that the source declared shared, that TF1 kept apart and that are now one."""
    notes: tuple[str, ...] = ()
    counts: bool = True
    """False if it could not be run, and other models ran every changed line in its place."""
    stand_ins: tuple[str, ...] = ()
    """What both sides were given in place of what is missing here."""
    accepted: bool = False
    """It differs, and the settings accept that difference for this very code."""

    @property
    def passed(self) -> bool:
        return self.verdict.passed or self.accepted

    @property
    def original_failed(self) -> bool:
        """Whether the original could not be run, so that no rewrite would get a verdict."""
        return self.reason.startswith(_ORIGINAL_FAILED)

    @property
    def label(self) -> str:
        return ACCEPTED if self.accepted else self.verdict.value


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    models: tuple[ModelResult, ...] = ()
    reason: str = ""
    """Why the verdict is worse than any model's."""
    unexecuted: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    """Changed lines that no passing model ran, by path relative to the project."""
    baseline: str = ""
    target: str = ""
    warnings: tuple[str, ...] = ()
    """Those of the whole run, in what `api.verify` returns."""
    numpy_uses: tuple[OldNumpyUse, ...] = ()
    unused: tuple[str, ...] = ()
    """The definitions that nothing calls, as `path:name`, if they alone keep it from passing."""

    @property
    def accepted(self) -> bool:
        """It differs, and only where the settings accept that."""
        counted = [model for model in self.models if model.counts]
        is_reviewed = any(model.accepted for model in counted) and all(m.passed for m in counted)
        return self.verdict is Verdict.DIFFERS and is_reviewed

    @property
    def passed(self) -> bool:
        """Whether it may be written."""
        return self.verdict.passed or self.accepted

    @property
    def label(self) -> str:
        return ACCEPTED if self.accepted else self.verdict.value

    @property
    def cause(self) -> str:
        """Why it did not pass, in brief."""
        for model in self.models:
            if model.verdict is self.verdict and model.counts and not model.accepted:
                example = model.counterexample
                return f"{model.name}: {model.reason or (example.gist if example else model.kind)}"
        return self.reason

    def about(self, paths: set[str]) -> Outcome:
        """The same verdict, with the models of these files, and any accepted, alone."""
        models = tuple(m for m in self.models if m.accepted or m.name.partition(":")[0] in paths)
        return dataclasses.replace(self, models=models)

    def to_json(self) -> dict[str, Any]:
        fields = dataclasses.asdict(self)
        for part in (fields, *fields["models"]):
            part["verdict"] = part["verdict"].value
        return fields

    @classmethod
    def from_json(cls, fields: Any) -> Outcome | None:
        """None for anything that `to_json` did not make."""
        try:
            models = tuple(map(_model, fields["models"]))
            lines = {path: tuple(found) for path, found in fields["unexecuted"].items()}
            uses = tuple(OldNumpyUse(**use) for use in fields["numpy_uses"])
            parts = {"models": models, "unexecuted": lines, "numpy_uses": uses}
            return cls(**{**_tupled(fields), **parts})
        except (AttributeError, KeyError, TypeError, ValueError):
            return None


def _model(fields: dict[str, Any]) -> ModelResult:
    example = fields["counterexample"] and Counterexample(**fields["counterexample"])
    rows = tuple(VariableRow(**_tupled(row)) for row in fields["variables"])
    return ModelResult(**{**_tupled(fields), "counterexample": example, "variables": rows})


def _tupled(fields: dict[str, Any]) -> dict[str, Any]:
    found = {k: tuple(value) if isinstance(value, list) else value for k, value in fields.items()}
    return {k: Verdict(value) if k == "verdict" else value for k, value in found.items()}
