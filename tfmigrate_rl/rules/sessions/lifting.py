"""The lifter's passes, in their order."""

from collections.abc import Mapping
from pathlib import Path

from tfmigrate_rl.rules.numpy_names import modernise_numpy
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions.description import Program
from tfmigrate_rl.rules.sessions.flow.needs import Needs
from tfmigrate_rl.rules.sessions.helpers import note_new_parameters
from tfmigrate_rl.rules.sessions.reporting import report_failures
from tfmigrate_rl.rules.sessions.settling import settle
from tfmigrate_rl.rules.sessions.write.program import write
from tfmigrate_rl.rules.tf1_words import rename_tf1_words

_COMPOSED = "The functions of this program are put together at run time. A fixed set stops here"
_ASSUMED = "This is written only once verified, since the source does not show that it is right"


def lift(step: Step) -> None:
    # Follow, prepare and plan, which gives a description of each program that can be lifted.
    settled = settle(step)

    # Write those into the prepared source, and mend the names that no longer fit.
    writing, texts = step.fork(settled.project), dict[Path, str]()
    if settled.programs:
        note_new_parameters(writing, step.project)
        if cause := settled.obstacle:
            step.note(cause.module, cause.node, f"{_COMPOSED}: {cause.message}.")
        for doubt in (each for program in settled.programs for each in program.doubts[:1]):
            step.note(doubt.module, doubt.node, f"{_ASSUMED}: {doubt.message}.")
        writing.tie(*(x for each in settled.programs if _shares_graph(each) for x in each.changed))
        texts = _mended(step, writing, write(writing, settled.programs, Needs()))

    # Say why the others stay, and keep them whole.
    report_failures(step, settled, set(texts))
    step.adopt(writing, texts)


def _shares_graph(program: Program) -> bool:
    return program.saves_graph or any(
        x == "train.import_meta_graph" for *_, x in program.references
    )


def _mended(step: Step, writing: Step, lifted: Mapping[Path, str]) -> dict[Path, str]:
    """Every text that now differs from the one that `step` was given."""
    written = writing.project.with_texts(lifted)
    mending = step.fork(written)
    for path in lifted:
        rename_tf1_words(mending, written.modules[path])
    modernise_numpy(mending, set(lifted))
    mended = mending.texts()
    for path in mended.keys() - lifted.keys():
        module = writing.project.modules[path]
        writing.fixed(module, module.tree, "NumPy has dropped a name that this file uses")
    changed = {m.path: m.text for m in written if m.text != step.project.modules[m.path].text}
    return {**changed, **mended}
