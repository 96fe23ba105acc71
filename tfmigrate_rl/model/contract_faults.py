"""What running an RLlib model showed that RLlib will not accept, or will get silently wrong."""

from dataclasses import dataclass
from pathlib import Path

NOTE = "note"
OPT_IN = {"missing-log-std": "log-std", "missing-value": "value-head"}
"""The faults whose fix adds weights to the model, and the `--add` value that asks for it."""


@dataclass(frozen=True)
class ModelClass:
    root: Path
    """The folder that holds its file and all that the file imports."""
    path: Path
    name: str


@dataclass(frozen=True)
class ContractFault:
    model: ModelClass
    kind: str
    """The name of its refusal, or NOTE."""
    message: str
    fixable: bool = False
    path: Path | None = None
    line: int = 0
    text: str = ""
    """The file at `path`, as it was run."""
    word: str = ""
    """Where there is no line, a name in the class's code to point at."""

    @property
    def site(self) -> tuple[object, ...]:
        """Equal for the faults of subclasses that inherit one fault."""
        return (self.kind, self.path, self.line) if self.path else (self.kind, self.model)

    def is_to_fix(self, additions: frozenset[str]) -> bool:
        return self.fixable and (self.kind not in OPT_IN or OPT_IN[self.kind] in additions)
