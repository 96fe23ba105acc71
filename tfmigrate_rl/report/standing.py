"""What the terminal and the page both say of accepted differences."""

from collections.abc import Iterator

from tfmigrate_rl.report import wording
from tfmigrate_rl.runs import Run
from tfmigrate_rl.summary import Summary

ACCEPTED_MEANS = "It is not equivalent: the settings accept this difference until the code changes."


def standing(run: Run, summary: Summary) -> Iterator[tuple[str, str]]:
    """The rows of a summary, with one more for them."""
    for label, text in wording.standing(run, summary):
        yield label, text
        if label == "verified" and summary.accepted:
            yield "accepted", f"{summary.accepted} of those that differ, by the settings"
