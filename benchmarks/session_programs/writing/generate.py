"""From a seed to a program."""

from dataclasses import dataclass

from benchmarks.session_programs.writing import checkpoints, files, starts
from benchmarks.session_programs.writing.draft import Draft
from benchmarks.session_programs.writing.layout import Layout
from benchmarks.session_programs.writing.tasks import dqn, policy_gradient, supervised

TASKS = {"supervised": (supervised, 22), "dqn": (dqn, 22), "policy_gradient": (policy_gradient, 22)}


@dataclass(frozen=True)
class Program:
    files: dict[str, str]
    """Sources by file name. `main.py` is the one to run."""
    features: list[str]


def generate(seed: int) -> Program:
    draft = Draft(seed)
    task = draft.pick("task", **{name: weight for name, (_, weight) in TASKS.items()})
    learner = TASKS[task][0].write(draft)
    draft.after_loop.append(learner.evaluation)
    if draft.chance(0.4, "Saver"):
        checkpoints.add_saver(draft, learner)
    starts.load_weights(draft)
    layout = Layout(draft)
    sources = files.write(draft, layout.definitions(), layout.main())
    return Program(sources, sorted(draft.features))
