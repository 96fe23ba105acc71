"""What the tool says about a line of the user's code."""

from dataclasses import dataclass, field, replace
from pathlib import Path

Place = tuple[Path, int]


@dataclass(frozen=True)
class Refusal:
    """A named reason to leave code alone. The name is as stable as a rule's code."""

    name: str
    why: str
    remedy: str


@dataclass(frozen=True)
class Finding:
    """TF1 code at a line. The tool can fix it unless there is a refusal."""

    path: Path
    line: int
    code: str
    message: str
    refusal: Refusal | None = None
    held_by: Place | None = None
    """The file and line that it waits for, if the obstacle is elsewhere."""
    ignored: bool = False
    """Whether the user has asked, by its code or by a comment, to hear nothing of it."""
    runs_in_fallback: bool = field(default=False, compare=False)
    """Whether it is declined, and `--compat-fallback`, which was not given, would make it run."""

    def held(self, refusal: Refusal, place: Place) -> "Finding":
        return replace(self, message=self.message + _naming(place), refusal=refusal, held_by=place)

    def released(self) -> "Finding":
        message = self.message.removesuffix(_naming(self.held_by) if self.held_by else "")
        return replace(self, message=message, refusal=None, held_by=None)


@dataclass(frozen=True)
class Note:
    """Something to know about a rewrite. It never changes an exit code."""

    path: Path
    line: int
    message: str
    library: str = ""
    """The one that the rewrite assumes to create no variables, if that is what this says."""


def _naming(place: Place) -> str:
    return f" (held by {place[0].name}:{place[1]})"
