"""What the verifier found of one change."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from tfmigrate_rl.model.verdicts import ModelResult, Outcome
from tfmigrate_rl.report.html.elements import element, table
from tfmigrate_rl.report.html.picture import picture
from tfmigrate_rl.report.html.sharing import before_and_after
from tfmigrate_rl.report.wording import ACCEPTED_MEANS, VARIABLE_TITLES, count, variable_cells


def badge(judged: Outcome | ModelResult | None) -> Element:
    name = judged.label if judged else "not run"
    return element("span", name, class_=f"verdict {name.replace(' ', '-')}")


def evidence(outcome: Outcome | None) -> Iterator[Element]:
    if outcome is None:
        text = "With --verify, this shows the verdicts and which models share which layers."
        yield element("p", text, class_="quiet")
        return
    if outcome.reason:
        yield element("p", outcome.reason)
    for path, lines in outcome.unexecuted.items():
        yield element("p", f"Not run in {path}: line {', '.join(map(str, lines))}")
    yield from _pictures(outcome)
    yield from map(_model, outcome.models)


def interpreters(outcomes: Iterable[Outcome]) -> Iterator[Element]:
    for old, new in dict.fromkeys((o.baseline, o.target) for o in outcomes if o.baseline):
        yield element(
            "p", f"Original on {old}", element("br"), f"Migrated on {new}", class_="quiet"
        )


def _pictures(outcome: Outcome) -> Iterator[Element]:
    before, after = before_and_after(outcome.models)
    users = list(dict.fromkeys(user for group in (*after, *before) for user in group.users))
    if users:
        figures = (
            element(
                "figure",
                element("figcaption", title),
                picture(groups, users, f"{title}: which models use which layers"),
            )
            for title, groups in (("Before", before), ("After", after))
        )
        yield element("div", *figures, class_="sharing")
    if any(model.counts and not model.verdict.passed for model in outcome.models):
        text = "The sharing of a model that did not pass is not known, and is not drawn."
        yield element("p", text, class_="quiet")


def _model(model: ModelResult) -> Element:
    kind = element(
        "span", f" {model.kind}{'' if model.counts else ', not counted'}", class_="quiet"
    )
    parts = [element("h4", badge(model), " ", model.name, kind)]
    parts += [element("p", model.reason)] if model.reason else []
    if example := model.counterexample:
        row = example.subject, example.step, example.old, example.new, example.location or ""
        parts.append(table(("what differs", "when", "original", "migrated", "at"), [row]))
    parts += [element("p", ACCEPTED_MEANS)] if model.accepted else []
    parts += [element("p", f"Stand-ins: {'; '.join(model.stand_ins)}")] if model.stand_ins else []
    if model.tied:
        tied = f"Now tied, as the source declares: {', '.join(model.tied)}."
        parts.append(element("p", tied, " Old checkpoints hold separate copies of these."))
    parts += [element("p", f"Note: {note}") for note in model.notes]
    parts += [element("p", model.remedy)] if model.remedy else []
    parts += [element("pre", model.entry)] if model.entry else []
    if model.variables:
        rows = table(VARIABLE_TITLES, map(variable_cells, model.variables))
        title = element("summary", count(len(model.variables), "variable"))
        parts.append(element("details", title, rows))
    return element("div", *parts, class_="model")
