"""Find the programs that a change would leave running on neither version."""

import ast
import functools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tfmigrate_rl.analysis import skimming
from tfmigrate_rl.analysis.names import SUPPORT
from tfmigrate_rl.analysis.programs import never_ran
from tfmigrate_rl.analysis.reach import AS_SCRIPT, AT_IMPORT, Program, Reach, part_of
from tfmigrate_rl.editing.support_placement import support_names
from tfmigrate_rl.engine import version_obstacles
from tfmigrate_rl.engine.version_obstacles import Lines, Obstacles
from tfmigrate_rl.engine.working_copy import WorkingCopy
from tfmigrate_rl.model.changes import Change, Hold
from tfmigrate_rl.rules import leftovers
from tfmigrate_rl.rules.for_engine import effect_of


@dataclass(frozen=True)
class _Edits:
    """The parts of one file that its change edits."""

    edited: set[str]
    tf2_only: set[str]
    eager_only: set[str]


class Holds:
    """What the edits of each changed file wait for."""

    def __init__(self, working: WorkingCopy, changed: set[Path]) -> None:
        self._working, self._old, self._new = working, working.on_disk, working.project
        self._falls_back = working.falls_back
        self._tied = {path for tie in working.ties for path in tie}
        self._codes: dict[Path, set[str]] = defaultdict(set)
        for finding in (each for each in working.findings if each.refusal is None):
            self._codes[finding.path].add(finding.code)
        last_first = sorted(working.findings, key=lambda finding: -finding.line)
        self._first_lines = {finding.path: finding.line for finding in last_first}
        self._edits = {path: self._edits_of(path) for path in changed}
        self._before = functools.cache(self._obstacles_before)
        self._after = functools.cache(self._obstacles_after)
        self._found: dict[Path, dict[Path | None, Hold]] = defaultdict(dict)
        if any(edits.tf2_only for edits in self._edits.values()):
            for program in Reach(self._old).programs():
                self._add(program)

    def of(self, change: Change) -> list[Hold]:
        """Those that no other change lifts come first."""
        found = {until: x for path in change.contents for until, x in self._found[path].items()}
        outside = (hold for until, hold in found.items() if until not in change.contents)
        return sorted(outside, key=lambda hold: hold.until is not None)

    def _add(self, program: Program) -> None:
        edits = {path: self._edits[path] for path in program.parts if path in self._edits}
        tf2_only = [path for path, each in edits.items() if each.tf2_only & program.parts[path]]
        eager_only = {path for path, each in edits.items() if each.eager_only & program.parts[path]}
        start = self._old.modules.get(program.start)
        if not tf2_only or (start and start.path not in edits and never_ran(start)):
            return
        # One that has the added module already has no TF1 to go back to.
        ran_on_tf1 = not any(path.stem == SUPPORT for path in program.parts)
        for path in sorted(program.parts, key=lambda path: (path != program.start, path)):
            for hold, is_of_graph in self._holds_in(path, program.parts[path], ran_on_tf1):
                for held in eager_only if is_of_graph else tf2_only:
                    self._found[held].setdefault(hold.until, hold)

    def _holds_in(
        self, path: Path, parts: set[str], ran_on_tf1: bool
    ) -> Iterator[tuple[Hold, bool]]:
        """Each with whether its code could still run on TF2, in a graph."""
        if (text := self._old.unparsed.get(path)) is not None:
            if line := skimming.first_tensorflow_line(text):
                yield Hold((path, line), None, leftovers.UNPARSED_PROGRAM), False
            return
        if path.stem == SUPPORT:
            return
        states: list[tuple[Obstacles, Path | None]] = [(self._after(path), None)]
        states += [(self._before(path), path)] if path in self._edits else []
        for left, until in states:
            for lines, is_of_graph in ((left.tf1_only, False), (left.graph_only, True)):
                line = min((lines[part] for part in parts & lines.keys()), default=None)
                if line and (is_of_graph or ran_on_tf1):
                    yield Hold((path, line), until, leftovers.BREAKS_PROGRAM), is_of_graph
        if path in self._edits and self._edits[path].edited & parts:
            # Some edits change only a meaning, as of `dropout`'s second argument.
            yield (
                Hold((path, self._first_lines.get(path, 1)), path, leftovers.BREAKS_PROGRAM),
                False,
            )

    def _obstacles_before(self, path: Path) -> Obstacles:
        return version_obstacles.obstacles_in(self._old, self._old.modules[path])

    def _obstacles_after(self, path: Path) -> Obstacles:
        """At the lines, and in the parts, of the file as it was read."""
        if self._falls_back and path in self._old.selected:
            return Obstacles({}, {})  # the user has asked for as much as can run on TF2
        if path not in self._edits:
            # What it takes from other files is no longer TF1 once those have changed.
            project = self._old if self._falls_back else self._new
            return version_obstacles.obstacles_in(project, project.modules[path])
        before, after = self._old.modules[path], self._new.modules[path]
        left = version_obstacles.obstacles_in(self._new, after)

        def as_read(found: Lines) -> Lines:
            functions = before.nodes(ast.FunctionDef) if found else []
            known = {AS_SCRIPT, *(part_of(before, each.body[0]) for each in functions)}
            on_disk = after.text.line_on_disk
            return {x if x in known else AT_IMPORT: on_disk(line) for x, line in found.items()}

        return Obstacles(as_read(left.tf1_only), as_read(left.graph_only))

    def _edits_of(self, path: Path) -> _Edits:
        before, after = self._old.modules[path], self._new.modules[path]
        edited = version_obstacles.edited_parts(before, after)
        is_tied = path in self._tied
        effect = effect_of(self._codes[path], is_tied=is_tied, falls_back=self._falls_back)
        if effect.only_respells:
            tf2_only = version_obstacles.respelled_for_tf2(self._old, self._new, before, after)
        else:
            tf2_only = set(edited)
        if effect.moves_imports:
            edited.add(AT_IMPORT)
        if effect.moves_imports or support_names(after) - support_names(before):
            tf2_only.add(AT_IMPORT)
        return _Edits(edited, tf2_only, edited if effect.needs_eager_mode else set())
