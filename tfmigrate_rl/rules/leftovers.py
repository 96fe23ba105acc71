"""TF1 API that is still in the code after every rule has run.

It has no rewrite in this tool, or it belongs to code that another rule declined. It is listed
so that a clean `check` means that no TF1 is left, and not merely that nothing more can be fixed.

```python
estimator = tf.estimator.Estimator(model_fn)  # gone from TensorFlow
```
"""

import ast
from collections import defaultdict
from pathlib import Path

from tfmigrate_rl.analysis.tf_api import tf1_uses
from tfmigrate_rl.model.findings import Finding, Refusal
from tfmigrate_rl.rules.rule import Rule, Step

NO_REWRITE = Refusal(
    "no-rewrite",
    "No rule rewrites this use of the TF1 API.",
    "Fix the other findings in this code first, or port it by hand and check it with `verify`.",
)
SESSION_STAYS = Refusal(
    "session-stays",
    "The file keeps its Session, and half a migration would run on neither version.",
    "Fix the finding that keeps the session. `--partial` leaves a to-do there and migrates the "
    "rest, and `--compat-fallback` makes it run meanwhile.",
)
GRAPH_PROGRAM = Refusal(
    "graph-program",
    "A program that stays in graph mode uses this file, or one that must change with it.",
    "Fix the findings that keep that program in a graph, then run again.",
)
BREAKS_PROGRAM = Refusal(
    "breaks-program",
    "These edits need TF2, and a program that loads this file still needs TF1 at the line named, "
    "so it would run on neither version.",
    "Fix or remove that line, and include its file in the run.",
)
UNPARSED_PROGRAM = Refusal(
    "unparsed-program",
    "These edits need TF2, and they share a program with a TensorFlow file that cannot be parsed.",
    "Port that file to Python 3, or remove it, and run again.",
)
UNUSED = Refusal(
    "unused-code",
    "Nothing in the project calls it, and no way to run it was found, so it stays as it was.",
    "Delete it, describe its arguments, or run again with `--allow-unverified`.",
)
TOOL_FAULT = Refusal(
    "tool-fault",
    "The rewrite failed this tool's check of its own output. The fault is the tool's, not yours.",
    "Please report it. Where it concerns a name, renaming that in your code may get around it.",
)
_REFUSALS = (
    NO_REWRITE,
    SESSION_STAYS,
    GRAPH_PROGRAM,
    BREAKS_PROGRAM,
    UNPARSED_PROGRAM,
    UNUSED,
    TOOL_FAULT,
)


def fault(path: Path, line: int, problem: str) -> Finding:
    message = f"a fault in this tool: after its rewrite, {problem}"
    return Finding(path, line, RULE.code, message, TOOL_FAULT)


def _reads_a_flag(node: ast.AST, name: str) -> bool:
    """`FLAGS.rate` stays as it is. The finding is where `FLAGS` is assigned."""
    return ".flags.FLAGS" in name and "flags.FLAGS" not in ast.unparse(node)


def _run(step: Step) -> None:
    for module in filter(step.project.editable, step.project):
        lines: dict[int, list[tuple[ast.AST, str]]] = defaultdict(list)
        for node, name in tf1_uses(step.project, module):
            if not _reads_a_flag(node, name):
                lines[getattr(node, "lineno", 1)].append((node, name))
        for uses in lines.values():
            names = ", ".join(dict.fromkeys(name for _, name in uses))
            step.decline(module, uses[0][0], NO_REWRITE, f"TF1 API: {names}")


RULE = Rule("TFM901", "tf1-api", __doc__, _REFUSALS, _run)
