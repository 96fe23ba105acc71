"""One project's plan, in a form that is cheap to send between processes and to store."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path

from tfmigrate_rl.model.changes import Plan


@dataclass
class Part:
    first_file: Path
    plan: Plan
    needs: list[list[int]]
    """By index, since a long chain of changes would overflow the stack when it is encoded."""
    ported: dict[Path, bytes]
    """What all its changes have in common."""
    has_crashed: bool = False

    @classmethod
    def of(cls, first_file: Path, whole: Plan) -> "Part":
        places = {change: place for place, change in enumerate(whole.changes)}
        needs = [[places[needed] for needed in change.needs] for change in whole.changes]
        ported = whole.changes[0].ported if whole.changes else {}
        changes = [dataclasses.replace(change, needs=[], ported={}) for change in whole.changes]
        plan = dataclasses.replace(whole, sources={}, changes=changes)
        return cls(first_file, plan, needs, ported)

    def add_to(self, result: Plan) -> None:
        changes = [dataclasses.replace(change, ported=self.ported) for change in self.plan.changes]
        for change, needs in zip(changes, self.needs, strict=True):
            change.needs = [changes[place] for place in needs]
        result.changes += changes
        result.plain_programs += self.plan.plain_programs
        result.errors += self.plan.errors
        result.findings += self.plan.findings
        result.notes += self.plan.notes
        result.rllib_models += self.plan.rllib_models
