"""Write the program in passes, until its new names and parameters have settled."""

import functools

from tfmigrate_rl.rules.plain.follow.program import Followed
from tfmigrate_rl.rules.plain.outline import Outline
from tfmigrate_rl.rules.plain.write.files import apply_edits
from tfmigrate_rl.rules.plain.write.names import Names
from tfmigrate_rl.rules.plain.write.routes import Demands
from tfmigrate_rl.rules.plain.write.taken import Taken
from tfmigrate_rl.rules.plain.write.writer import Writer
from tfmigrate_rl.rules.rule import Step

_MOST_PASSES = 8


def write(step: Step, followed: Followed) -> Step:
    """A fork of the step that has the edits. Each pass provides what the last one found wanting."""
    outline, known = Outline(step.project, followed), Demands()
    names = Names(functools.cache(Taken(step.project, outline).names_in))
    for _ in range(_MOST_PASSES):
        writer = Writer(step.fork(step.project), outline, names, known)
        writer.gather()
        has_changed = names.grant()
        if not has_changed and _content(writer.demands) == _content(known):
            if writer.edits.failure:
                raise writer.edits.failure
            apply_edits(writer)
            return writer.step
        known = writer.demands
    raise outline.visits[0].refuse("the names and parameters of the new code do not settle")


def _content(demands: Demands) -> list[object]:
    """Without the empty entries that merely looking into a default dict makes."""
    return [
        {key: value for key, value in each.items() if value} if isinstance(each, dict) else each
        for each in vars(demands).values()
    ]
