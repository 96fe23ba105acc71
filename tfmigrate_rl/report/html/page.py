"""The page: the summary, then each change with its verdict and diff, then what is declined."""

from collections import defaultdict
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from tfmigrate_rl import __version__
from tfmigrate_rl.engine.command_result import CommandResult
from tfmigrate_rl.model.changes import Change
from tfmigrate_rl.report import wording
from tfmigrate_rl.report.html.elements import element, table
from tfmigrate_rl.report.html.outcomes import badge, evidence, interpreters
from tfmigrate_rl.report.patch import relative, shown_lines
from tfmigrate_rl.report.summary import Summary, summarise
from tfmigrate_rl.report.wording import standing

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_LINE_TAGS = {"+": "ins", "-": "del", "@": "i"}


def render(run: CommandResult) -> str:
    summary, title = summarise(run), f"tfmigrate-rl {run.command}"
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", title),
        element("style", resources.files(__package__).joinpath("style.css").read_text("utf-8")),
    )
    body = element(
        "body",
        element("h1", title),
        *_summary(run, summary),
        *_changes(run),
        *_declined(run, summary),
        element("footer", f"tfmigrate-rl {__version__}", class_="quiet"),
    )
    page = ElementTree.tostring(element("html", head, body, lang="en"), "unicode", method="html")
    return f"<!DOCTYPE html>\n{page}\n"


def _summary(run: CommandResult, summary: Summary) -> Iterator[Element]:
    yield element("p", wording.last_line(run, summary))
    rows = standing(run, summary)
    yield element("dl", *(e for k, v in rows for e in (element("dt", k), element("dd", v))))
    yield from interpreters(run.outcomes.values())
    for error in run.plan.errors:
        yield element("p", f"Error: {wording.error_line(error)}", class_="error")
    if summary.blockers:
        yield element("h2", "Blockers")
        blockers = (
            (wording.amount(each.holds), wording.blocker_place(each), each.reason, each.message)
            for each in summary.blockers
        )
        yield table(("holds back", "where", "reason", "what"), blockers, id="blockers")


def _changes(run: CommandResult) -> Iterator[Element]:
    changes, made = run.plan.changes, set(run.changes)
    if not changes:
        return
    yield element("h2", "Changes")
    links = (
        element(
            "li", badge(run.outcomes.get(c)), " ", element("a", wording.names(c), href=f"#c{n}")
        )
        for n, c in enumerate(changes)
    )
    yield element("nav", element("ul", *links))
    for number, change in enumerate(changes):
        yield element("section", *_change(run, change, change in made), id=f"c{number}")
    own = {path for change in changes for path in change.contents}
    if support := [path for path in run.files if path not in own]:
        diffs = (_diff(run, path, run.files[path], is_open=False) for path in support)
        yield element("section", element("h3", "Code that these changes use"), *diffs)


def _change(run: CommandResult, change: Change, is_made: bool) -> Iterator[Element]:
    outcome = run.outcomes.get(change)
    yield element("h3", badge(outcome), " ", wording.names(change))
    yield element("p", f"In the {wording.form(run, change)}.", class_="quiet")
    if not is_made:
        yield element("p", f"Withheld: {wording.why_unwritten(run, change)}.", class_="error")
    yield from evidence(outcome)
    for note in run.notes:
        if note.path in change.contents:
            yield element("p", f"Note, {relative(note.path)}:{note.line}: {note.message}")
    for path, content in change.contents.items():
        yield _diff(run, path, content, is_open=True)


def _diff(run: CommandResult, path: Path, content: bytes, *, is_open: bool) -> Element:
    lines = shown_lines(run.plan, path, content)[2:]
    added, removed = (sum(line.startswith(sign) for line in lines) for sign in "+-")
    size = element("span", f" +{added} -{removed}", class_="quiet")
    rows = (element(_LINE_TAGS.get(line[:1], "span"), line + "\n") for line in lines)
    parts = element("summary", relative(path), size), element("pre", element("code", *rows))
    return element("details", *parts, class_="diff", **({"open": ""} if is_open else {}))


def _declined(run: CommandResult, summary: Summary) -> Iterator[Element]:
    if summary.reasons:
        yield element("h2", "Declined")
    rows = defaultdict(list)
    for each in run.findings:
        rows[each.refusal].append((f"{relative(each.path)}:{each.line}", each.code, each.message))
    for refusal, size in summary.reasons.items():
        yield element(
            "details",
            element("summary", element("b", refusal.name), f": {wording.amount(size)}"),
            element("p", f"{refusal.why} {refusal.remedy}"),
            table(("where", "rule", "what"), rows[refusal]),
            class_="declined",
        )
