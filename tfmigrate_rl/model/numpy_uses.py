"""What a run showed to need an older NumPy, so that the next plan can mend it."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, order=True)
class OldNumpyUse:
    path: str
    """From the project's folder in a verdict, and absolute in a target."""
    construct: str
    """The call, formatting or assignment that NumPy rejects, as the migrated code has it."""
    operand: str
    mending: Literal["number", "numbers", "floats", "objects", "rows"]
    """What the operand has to become: a number, a list of them, an array of floats, an array of
    objects, or a list of such arrays."""
