"""Print what the verifier found."""

from __future__ import annotations

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from tfmigrate_rl.model.verdicts import Counterexample, ModelResult, Outcome, VariableRow, Verdict
from tfmigrate_rl.report.wording import (
    ACCEPTED_MEANS,
    VARIABLE_TITLES,
    printable,
    printable_lines,
    variable_cells,
)

STYLES = {
    Verdict.EQUIVALENT: "green",
    Verdict.REPAIRED: "cyan",
    Verdict.UNVERIFIED: "yellow",
    Verdict.DIFFERS: "bold red",
}
_LINES_SHOWN = 12


def print_outcome(console: Console, outcome: Outcome, detailed: bool, remedies: set[str]) -> None:
    """One line a model, with its cause where it did not pass. `detailed` adds variable tables.

    `remedies` are those that have been printed, and are not printed again.
    """
    for model in outcome.models:
        _print_model(console, model, detailed, remedies)
    if outcome.reason:
        console.print(_headline(outcome, outcome.reason), soft_wrap=True)
    for path, lines in outcome.unexecuted.items():
        shown = ", ".join(map(str, lines[:_LINES_SHOWN]))
        more = f" and {len(lines) - _LINES_SHOWN} more" if len(lines) > _LINES_SHOWN else ""
        _say(console, f"{path}: line{'s' * (len(lines) > 1)} {shown}{more}")


def _print_model(console: Console, model: ModelResult, detailed: bool, remedies: set[str]) -> None:
    headline = _headline(model, model.name)
    headline.append(f" ({model.kind}{'' if model.counts else ', not counted'})", style="dim")
    console.print(headline, soft_wrap=True)
    if model.reason:
        _say(console, model.reason)
    if model.counterexample:
        _print_counterexample(console, model.counterexample)
    if model.accepted:
        _say(console, ACCEPTED_MEANS)
    if model.tied:
        _say(console, "now tied, as the source declares: " + ", ".join(model.tied))
        _say(console, "Old checkpoints hold separate copies of these.", style="yellow")
    if model.stand_ins:
        _say(console, "stand-ins: " + "; ".join(model.stand_ins))
    for note in model.notes:
        _say(console, f"note: {note}")
    if model.counts or detailed:
        if model.remedy and model.remedy not in remedies:
            remedies.add(model.remedy)
            _say(console, model.remedy)
        # Not indented, so that it can be pasted as it is.
        if model.entry:
            _say(console, model.entry, style="blue", indent=0)
    if detailed and model.variables:
        console.print(Padding(_variable_table(model.variables), (0, 0, 1, 2), expand=False))


def _print_counterexample(console: Console, example: Counterexample) -> None:
    _say(console, f"{example.subject}, {example.step}")
    _say(console, f"  original: {example.old}")
    _say(console, f"  migrated: {example.new}")
    if example.location:
        _say(console, f"  at {example.location}")


def _variable_table(rows: tuple[VariableRow, ...]) -> Table:
    table = Table(box=None, header_style="dim", pad_edge=False)
    for title in VARIABLE_TITLES:
        table.add_column(title, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in variable_cells(row)))
    return table


def _headline(judged: Outcome | ModelResult, subject: str) -> Text:
    style = "magenta" if judged.accepted else STYLES[judged.verdict]
    return Text.assemble((f"{judged.label:<11}", style), printable_lines(subject))


def _say(console: Console, text: str, style: str = "", indent: int = 2) -> None:
    console.print(Text(" " * indent + printable_lines(text), style), soft_wrap=True)
