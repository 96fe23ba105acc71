"""Compiles the project's files with calls of the pilot at their loops, branches and statements.

Only what both sides have in common is steered. Each such statement has a site, named by its place
in the original. Line numbers stay as they are.
"""

import ast
import builtins
import importlib.machinery
import os
from typing import Any, Dict, List, Set, Tuple

from ..context import SUPPORT_MODULE, origins, project_path, wrap
from ..observers.lines import Lines
from ..stand_ins.refits import Refits
from .instrumenter import PILOT, Instrumenter
from .sites import (
    Site,
    handled_errors,
    numbered_statements,
    statements_at,
)
from .tolerance import Construct

GENERATED = "__autograph_generated_file"


class Instruments:
    def __init__(
        self, job: Dict[str, Any], lines: Lines, constructs: List[Construct], refits: Refits
    ) -> None:
        self.refits = refits
        self.is_original = job["side"] == "original"
        self.constructs = constructs
        self._lines = lines
        # For each changed file, the original's number of each statement that both sides have.
        self.shared: Dict[str, Dict[str, int]] = job["shared"]
        self.is_script = "script" in job
        self.is_forced = job.get("is_forced", False)
        self.fits_briefly = job.get("fits_briefly", False)
        self.fills_sizes = job.get("fills_sizes", False)
        # Names that are given a path where a test finds them empty.
        self.paths: List[str] = job.get("paths", [])
        # The file and the error of the handlers that are to run, once their `try` is through.
        self.raised: List[str] = job.get("raised", [])
        self.lowered: List[str] = job.get("lowered", [])
        side = int(not self.is_original)
        # By file and statement, the route to each fed expression that may be made up, and its key.
        self.feeds: Dict[str, Dict[str, List[Any]]] = job.get("feeds", [{}, {}])[side]
        # The file and the number of the statement before which the script ends.
        self.halt = [job["halt"][0], job["halt"][1][side]] if "halt" in job else None
        # A file, a class or the empty name, a definition there, and another to take its place.
        self.substitute: List[str] = job.get("substitute", [])
        self.sites: Dict[str, Site] = {}
        self.changed_lines: Set[Tuple[str, int]] = set()
        # The errors that the project itself catches around each line.
        self.handled: Dict[Tuple[str, int], Set[str]] = {}

    def install(self, pilot: Any) -> None:
        setattr(builtins, PILOT, pilot)
        wrap(importlib.machinery.SourceFileLoader, "source_to_code", self._source_to_code)

    def converted_sites(self) -> List[str]:
        """AutoGraph compiles a function from its file, where nothing steers it."""
        places = {place for lines in origins.values() for place in lines.values()}
        return [site.name for site in self.sites.values() if site.place in places]

    def _source_to_code(self, plain: Any, loader: Any, data: Any, path: Any, **options: Any) -> Any:
        if project_path(path):
            return self.compile(data, path)
        if os.path.basename(path).startswith(GENERATED):
            data = self._lines.mark(ast.parse(data, path), path)
        return plain(loader, data, path, **options)

    def compile(self, source: Any, filename: str) -> Any:
        plain = compile(source, filename, "exec", dont_inherit=True)
        path = project_path(filename) or ""
        if path.endswith(SUPPORT_MODULE):
            return plain
        tree: Any = ast.parse(source, filename)
        for line, errors in handled_errors(tree):
            self.handled.setdefault((filename, line), set()).update(errors)
        # Sites are numbered before any statement is added.
        instrumenter = Instrumenter(self, tree, filename, source)
        if self.substitute[:1] == [path]:
            _substitute(tree, *self.substitute[1:])
        tree = instrumenter.visit(self._lines.mark(tree, filename))
        try:
            return compile(ast.fix_missing_locations(tree), filename, "exec", dont_inherit=True)
        except SyntaxError:
            # Too deeply nested for Python, now that each loop is in a block.
            tree = self._lines.mark(ast.parse(source, filename), filename)
            return compile(tree, filename, "exec", dont_inherit=True)

    def pieces(self, filename: str) -> Tuple[List[Any], Any]:
        """A file's statements, and a function that compiles some of them, each through an edit."""
        with open(filename, "rb") as file:
            source = file.read()
        tree = ast.parse(source, filename)
        instrumenter = Instrumenter(self, tree, filename, source)

        def compiled(statements: List[Any], edit: Any = None) -> Any:
            module: Any = ast.parse("")
            module.body = list(map(edit, statements)) if edit else statements
            if edit:
                module = instrumenter.visit(self._lines.mark(module, filename))
            return compile(ast.fix_missing_locations(module), filename, "exec", dont_inherit=True)

        return numbered_statements(tree), compiled


def _substitute(tree: Any, outer: str, used: str, other: str) -> None:
    """As soon as both are defined."""
    tree = next((each for each in tree.body if getattr(each, "name", None) == outer), tree)
    places = [i for i, x in enumerate(tree.body) if getattr(x, "name", "") in (used, other)]
    for place in places[-1:]:
        tree.body[place + 1 : place + 1] = statements_at(used + " = " + other, tree.body[place])
