"""A part as a class, or as a base class and a subclass."""

import re

from benchmarks.session_programs.writing import spelling
from benchmarks.session_programs.writing.draft import Draft, Part, block, lines

INITIALIZE = "sess.run(tf.global_variables_initializer())"


class ClassWriter:
    """`holder` says how methods reach the session, and `outside` that there are no methods."""

    def __init__(self, draft: Draft, part: Part, holder: str, *, inherits: bool) -> None:
        self._draft, self._part, self._holder, self._inherits = draft, part, holder, inherits
        self._staged = inherits or draft.habit("constructor", whole=3, staged=2) == "staged"
        self._builders_are_methods = draft.habit("builders", methods=3, functions=2) == "methods"
        self._attributes = self._choose_attributes()
        self.settings: list[str] = []
        """The constants that the constructor takes as arguments."""
        if draft.habit("settings", constants=1, arguments=1) == "arguments":
            code = lines(*part.stages.values(), *part.builders.values())
            self.settings = [name for name in draft.constants if re.search(rf"\b{name}\b", code)]

    def definitions(self) -> dict[str, str]:
        part = self._part
        stages = {name: code for name, code in part.stages.items() if code}
        penalty = stages.pop("penalty", "") if self._inherits else ""
        builders = [self._as_method(name, code) for name, code in part.builders.items()]
        functions = {} if self._builders_are_methods else dict(part.builders)
        builders = builders if self._builders_are_methods else []
        if not self._staged:
            methods = [self._constructor(lines(*stages.values())), *builders, *self._actions()]
            return functions | self._class(part.name, "object", methods)
        steps = {name: block(f"def _build_{name}(self)", code) for name, code in stages.items()}
        constructor = self._constructor(lines(*(f"self._build_{name}()" for name in steps)))
        if not self._inherits:
            methods = [constructor, *steps.values(), *builders, *self._actions()]
            return functions | self._class(part.name, "object", methods)
        own = [steps["network"], *builders]
        steps["network"] = block("def _build_network(self)", "raise NotImplementedError")
        if penalty:
            self._draft.features.add("weak: a subclass adds to the loss")
            parent = self._draft.one_of("super()", f"super({part.name}, self)")
            own.append(block("def _build_loss(self)", f"{parent}._build_loss()", penalty))
        base = f"Base{part.name}"
        inherited = self._class(base, "object", [constructor, *steps.values(), *self._actions()])
        return functions | inherited | self._class(part.name, base, own)

    def _choose_attributes(self) -> set[str]:
        values = [name for code in self._part.stages.values() for name in spelling.own_values(code)]
        if self._draft.habit("attributes", all=1, needed=1) == "all":
            return set(values)
        across_stages = {name for name in values if self._staged and values.count(name) > 1}
        return across_stages.union(spelling.used_outside(self._draft, self._part))

    def _constructor(self, building: str) -> str:
        parameters = ["sess"] * (self._holder == "passed") + list(self._part.parameters)
        kept = [*(parameters if self._staged else parameters[: self._holder == "passed"])]
        parameters += map(str.lower, self.settings)
        kept += map(str.lower, self.settings)
        if self._holder == "own_graph":
            building = lines(
                "self.graph = tf.Graph()",
                block(
                    "with self.graph.as_default()",
                    building,
                    "init = tf.global_variables_initializer()",
                ),
                "self.sess = tf.Session(graph=self.graph)",
                "self.sess.run(init)",
            )
        elif self._holder == "owned":
            kind = "InteractiveSession" if self._draft.session_kind == "interactive" else "Session"
            building = lines(building, f"self.sess = tf.{kind}()", f"self.{INITIALIZE}")
        header = f"def __init__({', '.join(['self', *parameters])})"
        return block(header, *(f"self.{name} = {name}" for name in kept), building)

    def _actions(self) -> list[str]:
        if self._holder == "outside":
            return []
        first = ["self", "sess"] if self._holder == "per_call" else ["self"]
        session = {"per_call": "sess", "default": "tf.get_default_session()"}.get(
            self._holder, "self.sess"
        )
        return [
            re.sub(r"\bsess\b", session, spelling.as_function(name, first, action))
            for name, action in self._part.actions.items()
        ]

    def _as_method(self, name: str, code: str) -> str:
        return code.replace(f"def {name}(", f"def _{name}(self, ")

    def _class(self, name: str, base: str, methods: list[str]) -> dict[str, str]:
        return {name: block(f"class {name}({base})", "\n\n".join(map(self._spell, methods)))}

    def _spell(self, method: str) -> str:
        code = spelling.graph_values(
            method, lambda name: "self." * (name in self._attributes) + name, "{}.{}"
        )
        for name in self.settings:
            code = re.sub(rf"\b{name}\b", f"self.{name.lower()}", code)
        if self._builders_are_methods:
            for name in self._part.builders:
                code = re.sub(rf"\b{name}\(", f"self._{name}(", code)
        if method.startswith("def _build_"):
            for name in self._part.parameters:
                code = re.sub(rf"(?<![\w.']){name}\b(?!=)", f"self.{name}", code)
        return code
