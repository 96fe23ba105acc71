"""Print what the verifier found."""

from __future__ import annotations

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from tfmigrate_rl.verify.results import Counterexample, ModelResult, Outcome, VariableRow, Verdict

STYLES = {
    Verdict.EQUIVALENT: "green",
    Verdict.REPAIRED: "cyan",
    Verdict.UNVERIFIED: "yellow",
    Verdict.DIFFERS: "bold red",
}
_LINES_SHOWN = 12


def print_outcome(console: Console, outcome: Outcome, detailed: bool) -> None:
    """One line a model, with its cause where it did not pass. `detailed` adds variable tables."""
    for model in outcome.models:
        _print_model(console, model, detailed)
    if outcome.reason:
        _say(console, _headline(outcome.verdict, outcome.reason), indent=0)
    for path, lines in outcome.unexecuted.items():
        shown = ", ".join(map(str, lines[:_LINES_SHOWN]))
        more = f" and {len(lines) - _LINES_SHOWN} more" if len(lines) > _LINES_SHOWN else ""
        _say(console, Text(f"{path}: line{'s' * (len(lines) > 1)} {shown}{more}"))
    if outcome.baseline:
        _say(console, Text(f"original on {outcome.baseline}", style="dim"), indent=0)
        _say(console, Text(f"migrated on {outcome.target}", style="dim"), indent=0)


def _print_model(console: Console, model: ModelResult, detailed: bool) -> None:
    headline = _headline(model.verdict, model.name)
    headline.append(f" ({model.kind}{'' if model.counts else ', not counted'})", style="dim")
    _say(console, headline, indent=0)
    if model.reason:
        _say(console, Text(model.reason))
    if model.counterexample:
        _print_counterexample(console, model.counterexample)
    if model.tied:
        _say(console, Text("now tied, as the source declares: " + ", ".join(model.tied)))
        _say(console, Text("Old checkpoints hold separate copies of these.", style="yellow"))
    for note in model.notes:
        _say(console, Text(f"note: {note}"))
    if model.counts or detailed:
        if model.remedy:
            _say(console, Text(model.remedy))
        # Not indented, so that it can be pasted as it is.
        if model.entry:
            _say(console, Text(model.entry, style="blue"), indent=0)
    if detailed and model.variables:
        console.print(Padding(_variable_table(model.variables), (0, 0, 1, 2), expand=False))


def _print_counterexample(console: Console, example: Counterexample) -> None:
    _say(console, Text(f"{example.subject}, {example.step}"))
    _say(console, Text(f"  original: {example.old}"))
    _say(console, Text(f"  migrated: {example.new}"))
    if example.location:
        _say(console, Text(f"  at {example.location}"))


def _variable_table(rows: tuple[VariableRow, ...]) -> Table:
    table = Table(box=None, header_style="dim", pad_edge=False)
    for title in ("old variable", "", "new variable", "shape", "shared by", "largest difference"):
        table.add_column(title, overflow="fold")
    for row in rows:
        cells = (
            row.old or "(none)",
            "→",
            row.new or "(none)",
            str(list(row.shape)),
            ", ".join(row.shared_by),
            "" if row.difference is None else f"{row.difference:.1e}",
        )
        table.add_row(*map(Text, cells))
    return table


def _headline(verdict: Verdict, subject: str) -> Text:
    return Text.assemble((f"{verdict.value:<11}", STYLES[verdict]), subject)


def _say(console: Console, text: Text, indent: int = 2) -> None:
    console.print(Text(" " * indent) + text, soft_wrap=True)
