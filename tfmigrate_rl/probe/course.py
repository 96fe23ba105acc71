"""What the original's run decided, so that every later run can be given the same."""

import json
import os
from typing import Any, Dict, List, Optional


class Course:
    def __init__(self, followed: Optional[str], is_original: bool) -> None:
        """`followed` is the folder of an earlier trace of the original."""
        earlier: Dict[str, Any] = {}
        if followed:
            with open(os.path.join(followed, "trace.json")) as file:
                trace = json.load(file)
            earlier = dict(
                trace["course"], results=trace.get("results", {}), hurried=trace["hurried"]
            )
            earlier["ended"] = not trace["stopped"]
        self.leads = not followed
        self.is_original = is_original
        self.is_hurried: bool = earlier.get("hurried", False)
        self.comes_to_an_end: bool = earlier.get("ended", False)
        # What was done at a loop or a branch, by its site and how often it had been reached.
        self.decisions: Dict[str, Dict[str, Any]] = earlier.get("decisions", {})
        # The shape and dtype that each unknown value was fed as.
        self.shapes: Dict[str, List[Any]] = earlier.get("shapes", {})
        # The spaces of environments that only the original's interpreter could tell.
        self.spaces: Dict[str, Any] = earlier.get("spaces", {})
        # How often each statement failed, and with what, here and in the run that is followed.
        self.skips: Dict[str, Dict[str, Any]] = {}
        self.earlier_skips: Dict[str, Dict[str, Any]] = earlier.get("skips", {})
        self.earlier_results: Dict[str, Dict[str, str]] = earlier.get("results", {})
        self.earlier_stand_ins: List[str] = earlier.get("stand_ins", [])
        self.reached: Dict[str, int] = {}
        self.stand_ins: Dict[str, None] = {}

    def use(self, stand_in: str) -> None:
        self.stand_ins[stand_in] = None

    def describe(self) -> Dict[str, Any]:
        return {
            "decisions": self.decisions,
            "shapes": self.shapes,
            "spaces": self.spaces,
            "skips": self.skips,
            "stand_ins": list(self.stand_ins),
        }
