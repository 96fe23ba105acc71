"""Gives a draft its shape: a script, functions or classes, and the place of the session."""

import re
import textwrap

from benchmarks.session_programs.writing import spelling
from benchmarks.session_programs.writing.classes import INITIALIZE, ClassWriter
from benchmarks.session_programs.writing.draft import Call, Draft, Instance, Part, block, lines


class Layout:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._parts = list(dict.fromkeys(instance.part for instance in draft.instances))
        distinct = not any(part.parameters for part in self._parts)
        self._shape = draft.pick(
            "layout",
            script=20 * distinct,
            tuples=8 * distinct,
            dicts=8,
            classes=50,
            inheritance=40 if any(part.stages["penalty"] for part in self._parts) else 10,
        )
        self._holder = self._choose_holder()
        self._access = {"script": "{1}", "tuples": "{1}", "dicts": "{}['{}']"}.get(
            self._shape, "{}.{}"
        )
        self._classes = {
            part: ClassWriter(draft, part, self._holder, inherits=self._shape == "inheritance")
            for part in self._parts
            if self._shape in ("classes", "inheritance")
        }

    def definitions(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for part in self._parts:
            found |= self._classes[part].definitions() if self._classes else self._functions(part)
        return found

    def main(self) -> str:
        draft = self._draft
        loop = block(f"for step in range({draft.constant('N_STEPS', 4, 5, 6)})", *draft.loop)
        work = "\n\n".join(
            filter(None, [lines(*draft.before_loop), loop, lines(*draft.after_loop)])
        )
        code = self._session(work, first=True)
        if draft.second_session:
            code += "\n\n" + self._session(lines(*draft.second_session), first=False)
        return re.sub(
            r"(?m)^( *)<<(\d+)>>$",
            lambda m: textwrap.indent(self._call(draft.calls[int(m[2])]), m[1]),
            code,
        )

    def _choose_holder(self) -> str:
        draft, kind = self._draft, self._draft.session_kind
        if self._shape in ("script", "tuples"):
            return "outside"
        if self._shape == "dicts":
            return draft.pick("holder", outside=1, per_call=1)
        alone = len(draft.instances) == 1 and kind != "block"
        return draft.pick(
            "holder",
            owned=55 * alone,
            own_graph=10 * (alone and kind == "assigned" and not self._builds_in_actions()),
            passed=30,
            per_call=12,
            default=12 * (kind != "assigned"),
            outside=15,
        )

    def _builds_in_actions(self) -> bool:
        bodies = (action.body for part in self._parts for action in part.actions.values())
        return any(re.search(r"\btf\.|\.assign\(", body) for body in bodies)

    def _session(self, work: str, *, first: bool) -> str:
        """Builds the graph, opens a session, and does `work` in it."""
        draft = self._draft
        owned = self._holder in ("owned", "own_graph")
        rebuilds = not first and (
            owned or self._holder == "passed" or (self._shape != "script" and draft.chance(0.6))
        )
        top = self._spell(lines(*draft.top.part.stages.values()), draft.top)
        graph = lines(*map(self._build, draft.instances), top) if first or rebuilds else ""
        reset = "tf.reset_default_graph()" if rebuilds and self._holder != "own_graph" else ""
        closes = bool(draft.second_session) if first else draft.chance(0.5)
        if owned:
            return lines(reset, graph, work, f"{draft.home.name}.sess.close()" * closes)
        if first:
            work = lines(self._initialize(), work)
        if self._holder == "passed":
            graph, work = "", lines(graph, work)
        config = "config=tf.ConfigProto(allow_soft_placement=True)" * draft.chance(0.12)
        if draft.session_kind == "block":
            opened = block(f"with tf.Session({config}) as sess", work)
        else:
            kind = "InteractiveSession" if draft.session_kind == "interactive" else "Session"
            opened = lines(f"sess = tf.{kind}({config})", work, "sess.close()" * closes)
        return "\n\n".join(filter(None, [lines(reset, graph), opened]))

    def _initialize(self) -> str:
        return self._draft.one_of(
            *[INITIALIZE] * 5,
            "init = tf.global_variables_initializer()\nsess.run(init)",
            "sess.run(tf.initialize_all_variables())",
            INITIALIZE
            if self._draft.session_kind == "assigned"
            else "tf.global_variables_initializer().run()",
        )

    def _functions(self, part: Part) -> dict[str, str]:
        found = dict(part.builders)
        if self._shape == "script":
            return found
        names = spelling.used_outside(self._draft, part)
        entries = ", ".join(f"'{name}': {name}" for name in names)
        returned = f"{{{entries}}}" if self._shape == "dicts" else ", ".join(names)
        body = spelling.graph_values(lines(*part.stages.values()), str, self._access)
        header = f"def {_builder_name(part)}({', '.join(part.parameters)})"
        found[_builder_name(part)] = block(header, body, f"return {returned}")
        if self._holder == "per_call":
            for name, action in part.actions.items():
                function = spelling.as_function(name, ["sess", "net"], action)
                found[name] = spelling.graph_values(function, "net['{}']".format, self._access)
        return found

    def _build(self, instance: Instance) -> str:
        part, arguments = instance.part, list(instance.arguments)
        if self._shape == "script":
            return self._spell(lines(*part.stages.values()), instance)
        if self._classes:
            arguments = (
                ["sess"] * (self._holder == "passed") + arguments + self._classes[part].settings
            )
            return f"{instance.name} = {part.name}({', '.join(arguments)})"
        names = (
            [instance.name] if self._shape == "dicts" else spelling.used_outside(self._draft, part)
        )
        return f"{', '.join(names)} = {_builder_name(part)}({', '.join(arguments)})"

    def _call(self, call: Call) -> str:
        instance, action = call.instance, call.instance.part.actions[call.action]
        if self._holder == "outside" or instance is self._draft.top:
            return self._spell(spelling.in_place(action, call.names), instance)
        if not self._classes:
            return spelling.as_call(call.action, ["sess", instance.name], action, call.names)
        first = ["sess"] * (self._holder == "per_call")
        return spelling.as_call(f"{instance.name}.{call.action}", first, action, call.names)

    def _spell(self, code: str, instance: Instance) -> str:
        """For code outside any class or builder."""
        own = self._access if instance.name else "{1}"
        return spelling.graph_values(
            code, lambda name: own.format(instance.name, name), self._access
        )


def _builder_name(part: Part) -> str:
    return "build_" + re.sub(r"(?<=[a-z])(?=[A-Z])", "_", part.name).lower()
