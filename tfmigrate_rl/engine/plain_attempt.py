"""Plan one project with the plain form first, so that a fault in it costs only that form."""

import functools
import os
from collections.abc import Sequence
from pathlib import Path

from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.engine.fallback_outlook import with_outlook
from tfmigrate_rl.engine.grouping import plan_of
from tfmigrate_rl.engine.rule_runner import run_rules
from tfmigrate_rl.engine.to_do_search import plan_with_to_dos
from tfmigrate_rl.engine.working_copy import WorkingCopy
from tfmigrate_rl.model.changes import Plan
from tfmigrate_rl.model.findings import Note
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.rules import leftovers
from tfmigrate_rl.rules.for_engine import LISTING_TO_DOS
from tfmigrate_rl.rules.rule import Rule
from tfmigrate_rl.sources.source import Source

_HELD = "the plain rewrite would break a program that stays behind"


def plan_project(
    project: Project, target: Target, rules: Sequence[Rule], sources: dict[Path, Source]
) -> Plan:
    rules = (*rules, LISTING_TO_DOS)
    if target.partial:
        make_plan = functools.partial(_best, project, sources=sources)
        plan = plan_with_to_dos(project, target, rules, make_plan)
    else:
        plan = _best(project, target, rules, sources)
    if not target.compat_fallback:
        plan.findings = with_outlook(project, plan.findings)
    return plan


def _best(
    project: Project, target: Target, rules: Sequence[Rule], sources: dict[Path, Source]
) -> Plan:
    plan = _faultless(project, target, rules, sources)
    if not (held := _held(plan)):
        return plan
    # Planned together with the program that holds it, more of their shared code may go ahead.
    other = _faultless(project, target.with_faithful(held), rules, sources)
    return max(other, plan, key=_progress)


def _faultless(
    project: Project, target: Target, rules: Sequence[Rule], sources: dict[Path, Source]
) -> Plan:
    while True:
        working = WorkingCopy(project, target)
        try:
            run_rules(working, rules)
            plan = plan_of(working, sources)
        except Exception as error:
            if must_be_shown(error) or not working.plain_programs:
                raise
            faults = _crashed(working, error)
        else:
            if not (faults := _faulty(working, plan)):
                return plan
        target = target.with_faithful(faults)


def must_be_shown(error: Exception) -> bool:
    return bool(os.environ.get("TFMIGRATE_DEBUG")) and not isinstance(error, RecursionError)


def tool_fault(error: Exception) -> str:
    # A KeyError may hold a node of a traced graph, whose text takes exponential time to make.
    words = [type(error).__name__, *(each for each in error.args if isinstance(each, str))]
    return f"a fault in this tool ({': '.join(words)})"


def _crashed(working: WorkingCopy, error: Exception) -> dict[Path, Note]:
    """The program that the plain rule was at or, if it had finished, all that it wrote."""
    unfinished = [x for x in working.plain_programs if x.isdisjoint(working.obstacles)]
    message = tool_fault(error)
    if isinstance(error, RecursionError):
        message = "it has a chain of aliases or calls that is too long to follow"
    programs = unfinished[:1] or working.plain_programs
    return {path: Note(min(files), 0, message) for files in programs for path in files}


def _held(plan: Plan) -> dict[Path, Note]:
    """The plain programs of which nothing can be written."""
    changed = plan.homes().keys()
    programs = (files for files in plan.plain_programs if changed.isdisjoint(files))
    return {path: Note(min(files), 0, _HELD) for files in programs for path in files}


def _progress(plan: Plan) -> tuple[int, int]:
    """More files that change, and then fewer lines that the user is asked to mend."""
    return len(plan.homes()), -sum(bool(f.refusal and not f.held_by) for f in plan.findings)


def _faulty(working: WorkingCopy, plan: Plan) -> dict[Path, Note]:
    """The plain programs whose output failed the static checks."""
    faults = [
        Note(each.path, each.line, each.message)
        for each in plan.findings
        if each.refusal == leftovers.TOOL_FAULT and each.code == leftovers.RULE.code
    ]
    faults += [Note(error.path, error.line or 0, error.cause) for error in plan.errors]
    return {
        path: fault
        for files in working.plain_programs
        for fault in faults
        if fault.path in files
        for path in files
    }
