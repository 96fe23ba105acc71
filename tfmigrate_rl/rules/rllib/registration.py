"""`register_variables` in an RLlib model, and layers that are built after its constructor.

From Ray 1.13 the catalog rejects a model that registers its variables, and RLlib searches the
model's attributes instead. Merely deleting the calls can lose variables, list them twice, unfreeze
them or reorder them, all with no error. This rule deletes the calls of a whole class hierarchy, and
makes the search list what was registered, in the same order.

```python
encoder = tf.keras.Model(inputs, features)
self.encode = lambda obs: encoder(obs)
self.register_variables(encoder.variables)
```

becomes

```python
encoder = tf.keras.Model(inputs, features)
self.encoder = encoder  # RLlib finds variables through attributes
self.encode = lambda obs: encoder(obs)
```
"""

import ast
import re
from typing import TypeGuard

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.rllib import catalogue, collected, refusals
from tfmigrate_rl.rules.rllib.building import add_build
from tfmigrate_rl.rules.rllib.hierarchy import (
    Hierarchy,
    Repair,
    foreign_calls,
    hierarchies,
    plan_repair,
)
from tfmigrate_rl.rules.rllib.tidying import Tidier
from tfmigrate_rl.rules.rllib.tracking import never_registered
from tfmigrate_rl.rules.rllib.values import Binding
from tfmigrate_rl.rules.rule import OUTSIDE_PATHS, Rule, Step

# What RLlib's base classes call their own.
RESERVED = frozenset(
    {"obs_space", "action_space", "num_outputs", "model_config", "name", "framework", "graph"}
    | {"variables", "trainable_variables", "forward", "value_function", "context", "metrics"}
    | {"var_list", "update_ops", "custom_loss", "last_output", "time_major", "view_requirements"}
)
_WHY_ATTRIBUTE = "  # RLlib finds variables through attributes"
_SKIPPING_SEARCH = """
def variables(self, as_dict=False):
\t# RLlib's own search, less what it would list twice or must not train.
\tskipped = {{{names}}}
\tattributes = {{key: value for key, value in vars(self).items() if key not in skipped}}
\tfound = self._find_sub_modules({empty}, attributes)
\treturn found if as_dict else list(found.values())
"""


def _run(step: Step) -> None:
    project = step.project
    if not project.mentions("rllib"):
        return
    found = hierarchies(project, step.original)
    foreign = foreign_calls(project, {mention for each in found for mention in each.mentions()})
    for mention in foreign:
        message = "variables are registered from outside the model"
        step.decline(mention.module, mention.node, refusals.UNSEEN_REGISTRATION, message)
    for hierarchy in found:
        try:
            if foreign and hierarchy.mentions():
                cause = "other code may register variables on this model"
                raise Declined(
                    foreign[0].module, foreign[0].node, refusals.UNSEEN_REGISTRATION, cause
                )
            _Rewrite(step, hierarchy, plan_repair(project, hierarchy, step.target.ray)).apply()
        except Declined as declined:
            _decline(step, hierarchy, declined)


def _decline(step: Step, hierarchy: Hierarchy, why: Declined) -> None:
    mentions = hierarchy.mentions()
    place = f"{why.module.path.name}:{why.module.line_on_disk(why.node)}"
    for mention in mentions:
        here = why.module is mention.module and mention.node in ast.walk(why.node)
        cause = why.message if here else f"{why.message} ({place})"
        step.decline(mention.module, mention.node, why.refusal, f"register_variables: {cause}")
    is_late = any(trace.late for trace in hierarchy.all_traces)
    if not mentions and is_late:
        step.decline(why.module, why.node, why.refusal, why.message)
    for cls in hierarchy.classes:
        # The collection is empty once earlier rules have removed the scopes.
        if any(collected.readers(step.project, cls.module, cls.node)):
            step.withdraw(cls.module, why.refusal)


class _Rewrite:
    def __init__(self, step: Step, hierarchy: Hierarchy, repair: Repair) -> None:
        self._step, self._hierarchy, self._repair = step, hierarchy, repair
        self._plan = repair.tracking
        self._calls = hierarchy.calls
        nodes = [node for _, node in catalogue.nodes_of(hierarchy.classes)]
        self._taken = set(RESERVED).union(
            (node.attr for node in nodes if _is_own_attribute(node)),
            *(trace.attributes for trace in hierarchy.all_traces),
            *(cls.module.namespace_of(cls.node).bindings for cls in hierarchy.classes),
        )

    def apply(self) -> None:
        step, repair = self._step, self._repair
        overrides = self._overrides()
        modules = {each.module for each in (*self._calls, *overrides)}
        modules |= {build.cls.module for build in repair.builds}
        modules |= {binding.module for binding in self._plan.additions.values()}
        if repair.keeps_list or self._plan.declared:
            modules |= {start.module for start in self._starts()}
        for module in sorted(modules, key=lambda each: each.path):
            if not step.project.editable(module):
                cause = f"{module.path.name} is part of the same class hierarchy"
                raise Declined(module, module.tree.body[0], OUTSIDE_PATHS, cause)
        removed = self._keep_list() if repair.keeps_list else self._keep_attributes()
        for statement, module in removed.items():
            self._remove(module, statement)
        for build in repair.builds:
            add_build(step, build, set(removed))
            message = "layers get their variables after the constructor; it now builds them"
            step.fixed(build.cls.module, build.cls.node, message)
        for cls, names in overrides.items():
            self._skip(cls, names)
        step.tie(*modules, *removed.values())
        self._report()

    def _starts(self) -> list[Binding]:
        """The calls of RLlib's constructor, after which a model may set attributes."""
        traces = (trace for trace in self._hierarchy.all_traces if trace.registrations)
        calls = (call for trace in traces for call in trace.base_calls[:1])
        return list({call.statement: call for call in calls}.values())

    def _fresh(self, wanted: str) -> str:
        name, number = wanted, 1
        while name in self._taken:
            number += 1
            name = f"{wanted}_{number}"
        self._taken.add(name)
        return name

    def _keep_attributes(self) -> dict[ast.stmt, Module]:
        step = self._step
        sites = {call.module.statement(call.node): call.module for call in self._calls}
        replaced: dict[ast.stmt, str] = {}
        names: dict[tuple[ast.AST | None, str], str] = {}
        for (statement, expression), binding in self._plan.additions.items():
            function = binding.module.function(statement)
            comment = "" if any(function is seen for seen, _ in names) else _WHY_ATTRIBUTE
            if (function, expression) not in names:
                wanted = re.findall(r"[^\W\d]\w*", expression.partition("(")[0])[-1]
                names[function, expression] = self._fresh(wanted.lower())
            line = f"{binding.self_name}.{names[function, expression]} = {expression}{comment}\n"
            if statement in sites:
                replaced[statement] = replaced.get(statement, "") + line
            else:
                step.editor(binding.module).insert_after(statement, line)
        for statement, lines in replaced.items():
            step.editor(sites.pop(statement)).replace_statement(statement, lines)
        if self._plan.declared:
            start = self._starts()[0]
            targets = "".join(f"{start.self_name}.{name} = " for name in self._plan.declared)
            comment = (
                "# RLlib saves and loads weights in the order in which attributes are first set."
            )
            step.editor(start.module).insert_after(start.statement, f"{comment}\n{targets}None")
        needed = {name for _, text in self._plan.additions for name in re.findall(r"\w+", text)}
        return Tidier(step.project, sites, needed).run()

    def _keep_list(self) -> dict[ast.stmt, Module]:
        step, name = self._step, self._fresh("_weights")
        for start in self._starts():
            line = f"{start.self_name}.{name} = []{_WHY_ATTRIBUTE}"
            step.editor(start.module).insert_after(start.statement, line)
        for call, registration in self._calls.items():
            node, editor = call.node, step.editor(call.module)
            assert isinstance(node, ast.Call)
            extend = f"{registration.self_name}.{name}.extend"
            if len(node.args) == 1 and not node.keywords:
                editor.replace(node.func, extend)
            else:
                last = node.keywords[-1].value if node.keywords else node.args[-1]
                editor.replace(node, f"{extend}({editor.original(last)})")
        return {}

    def _remove(self, module: Module, statement: ast.stmt) -> None:
        editor = self._step.editor(module)
        above = editor.statement_text(statement).removesuffix(
            editor.statement_text(statement, with_comments=False)
        )
        block = module.block(statement)
        following = block[block.index(statement) + 1 :]
        # A comment over a run of lines may be about the rest of them.
        covers_more = bool(following) and following[0].lineno == (statement.end_lineno or 0) + 1
        with_comments = bool(above) and ("regist" in above.lower() or not covers_more)
        editor.remove(statement, with_comments=with_comments)
        editor.close_gap(statement, with_comments=with_comments)

    def _overrides(self) -> dict[Definition, list[str]]:
        """The classes that need a `variables` method other than the one that they inherit."""
        found: dict[Definition, list[str]] = {}
        lineages = {c: catalogue.own_classes(self._step.project, c) for c in self._plan.skipped}
        for cls in sorted(lineages, key=lambda each: len(lineages[each])):
            inherited = next((found[base] for base in lineages[cls] if base in found), [])
            if set(inherited) != set(self._plan.skipped[cls]):
                found[cls] = self._plan.skipped[cls]
        return found

    def _skip(self, cls: Definition, names: list[str]) -> None:
        assert isinstance(cls.node, ast.ClassDef)
        editor = self._step.editor(cls.module)
        quoted = ", ".join(map(editor.string, names))
        text = _SKIPPING_SEARCH.format(names=quoted, empty=editor.string(""))
        editor.insert_after(cls.node.body[-1], text.replace("\t", editor.unit))

    def _report(self) -> None:
        step, hierarchy = self._step, self._hierarchy
        for call in self._calls:
            step.fixed(call.module, call.node, "register_variables, which current RLlib rejects")
        if not self._calls:
            return
        first = next(iter(self._calls))
        if step.target.ray is None:
            message = (
                "no Ray is installed in the target, so a current one (1.13 or later) is assumed"
            )
            step.note(first.module, first.node, message)
        for call, registration in self._calls.items():
            if registration.from_collection:
                message = (
                    "the collection is now this model's own layers, with any moving averages; "
                    "check that old weights are loaded in the order of `variables()`"
                )
                step.note(call.module, call.node, message)
        for cls, own in hierarchy.traces.items():
            for name in self._plan.skipped[cls]:
                if any(never_registered(trace, name) for trace in own):
                    message = (
                        f"`{name}` was not registered, so it stays untrained and unsaved under "
                        'framework="tf2"; to train it, take it out of `skipped`'
                    )
                    step.note(cls.module, cls.node, message)
            counts = (
                (len(t.registered), sum(len(r.entries) for r in t.registrations)) for t in own
            )
            if not self._repair.keeps_list and any(once < total for once, total in counts):
                step.note(cls.module, cls.node, "what was registered twice is now listed once")


def _is_own_attribute(node: ast.AST) -> TypeGuard[ast.Attribute]:
    return isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self"


RULE = Rule(
    "TFM201",
    "register-variables",
    __doc__,
    (
        refusals.OLD_RAY,
        refusals.OWN_TRACKING,
        refusals.UNSEEN_REGISTRATION,
        refusals.REGISTERED_UNBUILT,
        refusals.MADE_IN_FORWARD,
        refusals.UNBUILDABLE,
        refusals.UNKNOWN_COLLECTION,
        refusals.UNLISTABLE,
        refusals.TOO_MANY_WAYS,
        OUTSIDE_PATHS,
    ),
    _run,
)
