"""A Python 2 file in a program that uses TensorFlow.

Its syntax and standard names are ported as 2to3 would, and the other rules see the result. `/`
becomes `//` between integers. Where only a run can tell, it becomes a call of `old_div`, which is
added to the file. So is `old_round`, since Python 3 rounds a half to an even number. Pickles are
opened as binary files, and read as Latin-1, which NumPy's arrays need. The verifier runs the ported
text on both sides, so the port itself is not verified. A file that Python 3 can parse is ported
too, if each program that loads it needs a Python 2 file to start. In any other, only what would
raise is mended: `xrange`, `raw_input`, `reduce`, `iteritems` and its like, a generator's `next()`,
sums such as `d.values() + [x]`, and text that is written to a binary file. It may have run on
either version, so look at its `/` yourself.
In a project with Python 2 files, the imports between the files of a package become
relative, unless one of them is a script or the project changes `sys.path`.
`async` as a name, which Python 3.7 reserved, becomes `async_`. A flag of that name is read with
`getattr`.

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

import ast

from tfmigrate_rl.analysis import skimming
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.python_2.text_files import binary_modes_of_text_files
from tfmigrate_rl.analysis.reach import Reach
from tfmigrate_rl.editing.syntax import call_of
from tfmigrate_rl.model.findings import Finding, Refusal
from tfmigrate_rl.rules import neighbour_imports
from tfmigrate_rl.rules.origins import Origin, Origins
from tfmigrate_rl.rules.rule import Rule, Step

UNPORTABLE = Refusal(
    "unportable",
    "A program that loads this file also loads one that is neither Python 2 nor Python 3.",
    "Mend that file, or remove it.",
)
_ITERATORS = ("iter", "enumerate", "reversed", "open", "os.walk", "csv.reader")
_RENAMED = {"xrange": "range", "raw_input": "input"}


def _rename_builtins(step: Step, module: Module) -> None:
    for old, new in _RENAMED.items():
        for use in module.names_by_id.get(old, ()):
            # A bare mention may be a test of the version.
            is_called = getattr(module.parent(use), "func", None) is use
            is_own = module.bindings(use) or module.namespace(use).owner_of(new)
            if is_called and not is_own and not step.is_starred(module, old):
                step.editor(module).replace(use, new)
                step.fixed(module, use, f"Python 3 has no `{old}`")


def _import_reduce(step: Step, module: Module) -> None:
    calls = [x for x in module.names_by_id.get("reduce", ()) if call_of(module, x)]
    has_star = any(alias.name == "*" for alias in module.nodes(ast.alias))
    for use in (each for each in calls if not (has_star or module.bindings(each))):
        step.editor(module).replace(use, f"{step.library(module, 'functools')}.reduce")
        step.fixed(module, use, "Python 3 has `reduce` in `functools`")


def _rename_iterators(step: Step, module: Module) -> None:
    """`six.iteritems(d)` has an argument, and a project may have a method of this name."""
    for call in module.nodes(ast.Call):
        match call:
            case ast.Call(
                ast.Attribute(attr="iteritems" | "iterkeys" | "itervalues" as old), [], []
            ):
                if not step.project.mentions(f"def {old}"):
                    editor, end = step.editor(module), module.span(call.func)[1]
                    editor.replace_span((end - len(old), end), old.removeprefix("iter"))
                    step.fixed(module, call, f"Python 3 has no `{old}`")


def _advance_generators(step: Step, module: Module, origins: Origins) -> None:
    for call in module.nodes(ast.Call):
        match call:
            case ast.Call(ast.Attribute(owner, "next"), [], []):
                found = origins.of(module, owner)
                is_free = module.namespace(call).owner_of("next") is None
                if is_free and found and all(_is_iterator(origins, x) for x in found):
                    editor = step.editor(module)
                    editor.replace(call, f"next({editor.text(owner)})")
                    step.fixed(module, call, "in Python 3, an iterator has no method `next`")


def _is_iterator(origins: Origins, origin: Origin) -> bool:
    module, node, _ = origin
    if not isinstance(node, ast.Call):
        return isinstance(node, ast.GeneratorExp)
    maker = origins.project.qualified(module, node.func) or ""
    return (
        maker in _ITERATORS
        or maker.startswith("itertools.")
        or any(
            callee.module.function(each) is callee.node
            for callee in origins.callees(module, node)
            for each in callee.module.nodes(ast.Yield)
        )
    )


def _open_as_text(step: Step, module: Module) -> None:
    for mode in binary_modes_of_text_files(module):
        step.editor(module).replace(mode, lambda text: text.replace("b", ""))
        step.fixed(module, mode, "Python 3 writes no text to a binary file")


def _list_views(step: Step, module: Module) -> None:
    """A dict's keys, values and items were lists, and could be added to one."""
    for total in (x for x in module.nodes(ast.BinOp) if isinstance(x.op, ast.Add)):
        for side in (total.left, total.right):
            match side:
                case ast.Call(ast.Attribute(attr="keys" | "values" | "items" as view), [], []):
                    if module.namespace(side).owner_of("list") is None and _has_list(total):
                        step.editor(module).replace(side, lambda text: f"list({text})")
                        step.fixed(module, side, f"in Python 3, `{view}()` gives no list")


def _has_list(total: ast.BinOp) -> bool:
    return any(isinstance(each, ast.List | ast.ListComp) for each in (total.left, total.right))


def _run(step: Step) -> None:
    project, origins = step.project, Origins(step.project)
    if project.ported:
        neighbour_imports.make_relative(step)
    for module in filter(project.editable, project):
        _rename_builtins(step, module)
        if module.mentions("tensorflow"):
            for mend in (_list_views, _import_reduce, _rename_iterators, _open_as_text):
                mend(step, module)
            _advance_generators(step, module, origins)
    for path, error in project.ported.items():
        if project.editable(project.modules[path]):
            step.findings.append(Finding(path, error.line or 1, RULE.code, error.summary, None))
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
