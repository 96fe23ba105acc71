"""A Python 2 file in a program that uses TensorFlow.

Its syntax and standard names are ported as 2to3 would, and the other rules see the result. `/`
becomes `//` between integers. Where only a run can tell, it becomes a call of `old_div`, which is
added to the file. The verifier runs the ported text on both sides, so the port itself is not
verified. Files that Python 3 can parse are not ported: look at their `/` yourself.

```python
for step in xrange(steps):
    print "mean", total / len(rows), len(rows) / 2
```

becomes

```python
for step in range(steps):
    print("mean", old_div(total, len(rows)), len(rows) // 2)
```
"""

from tfmigrate_rl.analysis import skimming
from tfmigrate_rl.analysis.reach import Reach
from tfmigrate_rl.model.findings import Finding, Refusal
from tfmigrate_rl.rules.rule import Rule, Step

UNPORTABLE = Refusal(
    "unportable",
    "A program that loads this file also loads one that is neither Python 2 nor Python 3.",
    "Mend that file, or remove it.",
)


def _run(step: Step) -> None:
    project = step.project
    for path, line in project.ported.items():
        if project.editable(project.modules[path]):
            step.findings.append(Finding(path, line, RULE.code, "it is Python 2", None))
    # Those that use TensorFlow themselves are reported as unreadable input.
    texts = project.unparsed.items()
    broken = {path for path, text in texts if not skimming.first_tensorflow_line(text)}
    for program in Reach(project).programs() if broken else ():
        modules = (project.modules[x] for x in sorted(program.parts) if x in project.modules)
        if user := next((x for x in modules if project.tf_references(x)), None):
            first, _ = project.tf_references(user)[0]
            for path in sorted(broken & program.parts.keys()):
                step.decline(user, first, UNPORTABLE, f"{path.name} cannot be parsed")


RULE = Rule("TFM602", "python-2", __doc__, (UNPORTABLE,), _run)
