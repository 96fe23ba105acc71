"""Start an evaluator at each script, and at whatever a library's users could call."""

import ast
import functools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from tfmigrate_rl.analysis.main_guard import is_main_guard
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import SUPPORT
from tfmigrate_rl.analysis.programs import Programs
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.session_needs import opens_session, uses_ray
from tfmigrate_rl.analysis.tf_api import Role, entry, names_of
from tfmigrate_rl.analysis.tf_api.forms import Lifted
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow import made_up_calls
from tfmigrate_rl.rules.sessions.flow.needs import Decisions, Needs
from tfmigrate_rl.rules.sessions.flow.records import Trace
from tfmigrate_rl.rules.sessions.flow.statements import SessionEvaluator

_STEPS_OF_ONE = 15_000
_MOST_CASES = 9
_RUNS = re.compile(r"sess(ion)?(\(\))?\.run\(|feed_dict")


@dataclass
class _Round:
    """One pass over the entry points. Each is followed under all that the others have needed."""

    needs: Needs
    done: set[ast.AST]
    """What has been executed as a part of some session's program."""


@dataclass(frozen=True)
class _Turn:
    """What one stretch of following has added to its round."""

    needs: Needs
    done: set[ast.AST]
    steps: int


@dataclass
class _Followed:
    """An entry point, with all that a later round needs to pass it over."""

    cases: list[SessionEvaluator] = field(default_factory=list)
    turns: list[_Turn] = field(default_factory=list)
    begun_under: Decisions = frozenset()
    begun: set[ast.AST] = field(default_factory=set)
    """What its first turn has executed."""
    left_out: set[ast.AST] | None = None
    """Once it is finished, what it did not call because others had."""
    failures: list[Declined | None] = field(default_factory=list)


class Entries:
    def __init__(
        self,
        project: Project,
        keeps_tf1: Callable[[Trace], bool],
        kind: type[SessionEvaluator],
        budget: int,
    ) -> None:
        self.budget = budget
        """The statements that may still be followed, in all rounds."""
        self._project, self._keeps_tf1, self._kind = project, keeps_tf1, kind
        self._staying_tf1: dict[ast.AST, list[Trace]] = {}
        """No decision will help these, so they are followed once."""
        self._sessionless: set[ast.AST] = set()
        """The entry points that were found to have nothing to do with a session."""
        self._earlier: dict[ast.AST, _Followed] = {}
        self._exhausted: list[Trace] = []
        self._abandoned: dict[Module, Declined] = {}
        """The graph code of programs that were too long to follow. All that uses it stays."""
        candidates = [m for m in project if not uses_ray(m) and m.path.stem != SUPPORT]
        self._with_graphs = {module for module in candidates if self._has_graph_code(module)}
        if not self._with_graphs:
            return
        programs = Programs(project)
        loaded = {module: {module, *programs.imported(module)} for module in project}
        self._followed = {m for m in project if any(map(project.tf_references, loaded[m]))}
        self._followed |= self._with_graphs
        self._loaded = loaded
        self._starts = [m for m in candidates if not loaded[m].isdisjoint(self._with_graphs)]
        self._starts.sort(key=lambda module: module not in programs.scripts)

    def __bool__(self) -> bool:
        return bool(self._with_graphs)

    def _has_graph_code(self, module: Module) -> bool:
        if not any(word in module.text for word in ("ession", "placeholder", "sess", "feed_dict")):
            return False
        makers = names_of(Role.SESSION, Role.PLACEHOLDER, rewritten=True)
        named = any(name in makers for _, name in self._project.tf_references(module))
        calls = (
            ast.unparse(x)
            for x in module.nodes(ast.Call)
            if getattr(x.func, "attr", "") in ("run", "eval")
        )
        return named or opens_session(self._project, module) or any(map(_RUNS.search, calls))

    def follow(
        self, decisions: Decisions, is_skipped: Callable[[Module, ast.AST], bool]
    ) -> tuple[list[Trace], Needs]:
        """The traces of the entry points that have to do with a session, and what they need."""
        found: list[SessionEvaluator] = []
        staying = [trace for cases in self._staying_tf1.values() for trace in cases]
        done = {node for trace in staying for node in trace.executed}
        current = _Round(Needs(set(decisions)), done)
        staying = [each for each in staying if not is_skipped(*each.entry)]
        # Methods get made-up arguments only once it is clear that no script calls them.
        for wave in self._waves():
            started: list[_Followed] = []
            for module, node in wave:
                is_done = (
                    node in self._sessionless
                    or node in self._staying_tf1
                    or (node in done and not _has_main(node))
                )
                is_done = is_done or not self._loaded[module].isdisjoint(self._abandoned)
                if not is_done and not is_skipped(module, node):
                    started.append(self._open(module, node, current))
            for each in started:
                found += self._close(each, current)
        if not any(each.trace.failure for each in found if not each.trace.is_session):
            self._sessionless.update(
                each.trace.entry[1] for each in found if not each.trace.is_session
            )
        traces = [x.trace for x in found if x.trace.is_session and x.trace not in self._exhausted]
        for start in dict.fromkeys(each.entry[1] for each in traces if self._keeps_tf1(each)):
            self._staying_tf1[start] = [each for each in traces if each.entry[1] is start]
        traces += staying
        for trace in traces:
            causes = (self._abandoned.get(module) for module in trace.executed.values())
            trace.failure = trace.failure or next(filter(None, causes), None)
        traces += [each for each in self._exhausted if not is_skipped(*each.entry)]
        return traces, current.needs

    def _open(self, module: Module, node: ast.AST, current: _Round) -> _Followed:
        followed = self._earlier.pop(node, None)
        decisions = frozenset(current.needs.decisions)
        if followed and self._still_holds(followed, followed.turns, current):
            self._count(followed.turns[0], current)
        else:
            followed = _Followed()
            self._begin(followed, Trace((module, node)), current)
            followed.begun = set(followed.cases[0].trace.executed)
        followed.begun_under = decisions
        return followed

    def _close(self, followed: _Followed, current: _Round) -> list[SessionEvaluator]:
        module, node = followed.cases[0].trace.entry
        left_out, rest = current.done - followed.begun, followed.turns[1:]
        if followed.left_out == left_out and self._still_holds(followed, rest, current):
            for turn in rest:
                self._count(turn, current)
            for evaluator, failure in zip(followed.cases, followed.failures, strict=True):
                evaluator.trace.failure = failure  # planning may have set another
        else:
            if followed.left_out is not None:  # its round has had the first turn already
                self.budget += followed.turns[0].steps
                followed = self._open(module, node, _Round(Needs({*followed.begun_under}), set()))
            self._finish(followed, left_out, current)
            followed.left_out = left_out
            followed.failures = [each.trace.failure for each in followed.cases]
        if not any(each.trace in self._exhausted for each in followed.cases):
            self._earlier[node] = followed
        return followed.cases

    def _still_holds(self, followed: _Followed, turns: list[_Turn], current: _Round) -> bool:
        """Whether following it again would give the same."""
        return sum(each.steps for each in turns) <= self.budget and all(
            each.undecided.isdisjoint(current.needs.decisions) for each in followed.cases
        )

    def _begin(self, followed: _Followed, trace: Trace, current: _Round) -> None:
        followed.cases.append(self._kind(self._project, trace, self._followed))
        followed.turns.append(self._run(followed.cases[-1], made_up_calls.start, current))

    def _finish(self, followed: _Followed, left_out: set[ast.AST], current: _Round) -> None:
        """Adds the other cases of an entry point. In each, the same methods are left to call."""
        call_the_rest = functools.partial(made_up_calls.call_the_rest, done=left_out)
        cases = followed.cases
        for evaluator in cases:
            followed.turns.append(self._run(evaluator, call_the_rest, current))
            trace = evaluator.trace
            if len(cases) + len(trace.other_cases) > _MOST_CASES:
                self._abandon(trace, "its branches build too many different graphs")
                return
            if trace not in self._exhausted:
                for case in trace.other_cases:
                    self._begin(followed, Trace(trace.entry, case), current)

    def _run(
        self,
        evaluator: SessionEvaluator,
        action: Callable[[SessionEvaluator], None],
        current: _Round,
    ) -> _Turn:
        trace = evaluator.trace
        evaluator.resume(frozenset(current.needs.decisions))
        allowed = evaluator.steps_left = min(_STEPS_OF_ONE, self.budget)
        try:
            if trace not in self._exhausted:
                action(evaluator)
        except Declined as failure:
            trace.failure = trace.failure or failure
        except RecursionError:
            self._abandon(trace, "the program is too long to follow")
        # Or a failure that comes before the session would leave it with no cause.
        trace.is_session |= (
            bool(trace.failure)
            and opens_session(self._project, trace.entry[0])
            and trace.entry[1] is trace.entry[0].tree
        )
        trace.is_session |= self._goes_with_session(*trace.entry) or self._reads_a_field(trace)
        done = set(trace.executed if trace.is_session else ())
        turn = _Turn(evaluator.needs, done, allowed - evaluator.steps_left)
        self._count(turn, current)
        return turn

    def _goes_with_session(self, module: Module, node: ast.AST) -> bool:
        """A function that nothing calls may still name what the rest of its file loses."""
        if node is module.tree or module not in self._with_graphs:
            return False
        uses = self._project.tf_references(module)
        named = (x for x, name in uses if isinstance(entry(name).form, Lifted))
        return any(node in module.ancestors(each) for each in named)

    def _reads_a_field(self, trace: Trace) -> bool:
        """As in `agent.sess.close()`, where the class of `agent` is not in sight."""
        read = {x.attr for x in trace.session_expressions if isinstance(x, ast.Attribute)}
        return bool(read) and any(
            getattr(target, "attr", None) in read
            for module in self._with_graphs & self._loaded[trace.entry[0]]
            for each in module.nodes(ast.Assign)
            if entry(self._project.tf_call(module, each.value)).role is Role.SESSION
            for target in each.targets
        )

    def _count(self, turn: _Turn, current: _Round) -> None:
        self.budget -= turn.steps
        current.needs.add(turn.needs)
        current.done |= turn.done

    def _abandon(self, trace: Trace, message: str) -> None:
        trace.failure = trace.failure or Declined(*trace.entry, refusals.TOO_LONG, message)
        trace.abandoned = self._loaded[trace.entry[0]] & self._with_graphs
        self._abandoned |= dict.fromkeys(trace.abandoned, trace.failure)
        self._exhausted.append(trace)

    def _waves(self) -> Iterator[list[tuple[Module, ast.AST]]]:
        yield [(module, module.tree) for module in self._starts]
        definitions = [
            (module, node)
            for module in self._starts
            for node in module.tree.body
            if isinstance(node, ast.FunctionDef | ast.ClassDef)
        ]
        named = {x.id for m in self._starts for x in m.nodes(ast.Name)}
        named |= {x.attr for m in self._starts for x in m.nodes(ast.Attribute)}
        # Those that nothing names come first: they may call the others with real arguments.
        for definition in sorted(definitions, key=lambda each: each[1].name in named):
            yield [definition]


def _has_main(node: ast.AST) -> bool:
    return isinstance(node, ast.Module) and any(map(is_main_guard, node.body))
