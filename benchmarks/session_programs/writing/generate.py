"""From a seed to a program."""

from dataclasses import dataclass

from benchmarks.session_programs.writing import checkpoints, extras, files, starts, weak_points
from benchmarks.session_programs.writing.draft import Draft
from benchmarks.session_programs.writing.idioms import a3c, estimators, helper_ops, regression
from benchmarks.session_programs.writing.layout import Layout
from benchmarks.session_programs.writing.tasks import (
    dataset,
    ddpg,
    dqn,
    gan,
    policy_gradient,
    rnn,
    supervised,
    workers,
)

TASKS = {
    "supervised": (supervised.write, 22),
    "dqn": (dqn.write, 21),
    "policy_gradient": (policy_gradient.write, 21),
    "ddpg": (ddpg.write, 12),
    "rnn": (rnn.write, 9),
    "gan": (gan.write, 6),
    "workers": (workers.write, 5),
    "dataset": (dataset.write, 4),
}
IDIOMS = {
    "a3c": a3c.write,
    "estimators": estimators.write,
    "helper_ops": helper_ops.write,
    "regression": regression.write,
}
_IDIOM_EVERY = 5


@dataclass(frozen=True)
class Program:
    files: dict[str, str]
    """Sources by file name. `main.py` is the one to run."""
    features: list[str]


def generate(seed: int) -> Program:
    draft = Draft(seed)
    if seed % _IDIOM_EVERY == _IDIOM_EVERY - 1:
        idiom = draft.pick("idiom", a3c=3, estimators=2, helper_ops=2, regression=4)
        return Program({"main.py": IDIOMS[idiom](draft) + "\n"}, sorted(draft.features))
    task = draft.pick("task", **{name: weight for name, (_, weight) in TASKS.items()})
    learner = TASKS[task][0](draft)
    weak_points.add_some(draft, learner)
    # An average would start from TensorFlow's own draws.
    if starts.kind(draft) != "loaded" and draft.chance(0.09, "moving average"):
        extras.add_moving_average(draft)
    if draft.chance(0.12):
        extras.add_late_phase(draft, learner)
    if draft.chance(0.12, "weights read"):
        extras.add_weight_report(draft)
    draft.after_loop.append(learner.evaluation)
    if draft.chance(0.4, "Saver"):
        checkpoints.add_saver(draft, learner)
    starts.load_weights(draft)
    layout = Layout(draft)
    sources = files.write(draft, layout.definitions(), layout.main())
    return Program(sources, sorted(draft.features))
