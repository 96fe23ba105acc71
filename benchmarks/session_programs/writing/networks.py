"""Stacks of layers, the scopes they are built under, and how their variables are listed."""

import re
from collections.abc import Mapping, Sequence

from benchmarks.session_programs.writing import layers
from benchmarks.session_programs.writing.draft import Draft, Part, block, lines
from benchmarks.session_programs.writing.layers import Layer

IMAGE_SIZE = 16
"""An input of this width is a 4 by 4 image."""


class Network:
    """`inputs` gives each input's width, and `heads` each output's width and activation.

    An input named `is_training` brings batch norm, and one named `keep_prob` dropout.
    """

    def __init__(
        self,
        draft: Draft,
        part: Part,
        name: str,
        inputs: Mapping[str, str],
        heads: Mapping[str, tuple[str, str]],
        *,
        copies: int = 1,
        reused: bool = False,
    ) -> None:
        self._draft, self._part, self._name = draft, part, name
        self._inputs, self._heads, self._reused = inputs, heads, reused
        layers.library(draft, must_reuse=reused)
        self._variables: list[str] = []
        self._names_all_variables = True
        self._body = self._stack()
        inline = 0 if reused else 45 if copies == 1 else 10
        self._form = draft.pick("builder", inline=inline, opens_scope=35, in_callers_scope=20)
        self._reuse = draft.pick("reuse", flag=6, auto=3, switch=2) if reused else ""

    def build(
        self,
        results: Sequence[str],
        sources: Sequence[str],
        scope: str,
        *,
        listed_as: str = "",
        again: bool = False,
    ) -> None:
        """Adds one use to the part. `scope` is an expression, and `again` reuses its variables."""
        listing = self._listing() if listed_as else ""
        returned = [*self._heads]
        if self._returns_variables(listing):
            returned.append(f"[{', '.join(self._variables)}]")
            results = [*results, listed_as if listing == "returned" else "_"]
        if self._form == "inline":
            names = dict(zip([*self._inputs, *self._heads], [*sources, *results], strict=False))
            code = re.sub(
                rf"(?<![\w'.])({'|'.join(names)})\b(?!=)", lambda m: names[m[0]], self._body
            )
            if listing == "returned":
                code = lines(code, f"{listed_as} = {returned[-1]}")
            code = block(f"with tf.variable_scope({scope})", code) if scope else code
        else:
            body = lines(self._body, f"return {', '.join(returned)}")
            code = self._call(body, f"{', '.join(results)} = ", list(sources), scope, again)
        self._part.add("network", _with_listing(code, listing, listed_as, scope))

    def _call(self, body: str, targets: str, arguments: list[str], scope: str, again: bool) -> str:
        parameters = list(self._inputs)
        opens_scope = self._form == "opens_scope" and bool(scope)
        if opens_scope:
            parameters.append("scope")
            arguments.append(scope)
            if self._reuse in ("flag", "switch"):
                parameters.append("reuse=False")
                arguments += ["reuse=True"] * again
            body = self._in_scope("scope", "reuse", body)
        header = f"def {self._name}({', '.join(parameters)})"
        self._part.builders.setdefault(self._name, block(header, body))
        call = f"{targets}{self._name}({', '.join(arguments)})"
        return call if opens_scope or not scope else self._in_scope(scope, "True" * again, call)

    def _in_scope(self, scope: str, reuse: str, body: str) -> str:
        if self._reuse == "auto":
            return block(f"with tf.variable_scope({scope}, reuse=tf.AUTO_REUSE)", body)
        if not (self._reuse and reuse):
            return block(f"with tf.variable_scope({scope})", body)
        if self._reuse == "flag":
            return block(f"with tf.variable_scope({scope}, reuse={reuse})", body)
        switch = "vs.reuse_variables()"
        switch = switch if reuse == "True" else block(f"if {reuse}", switch)
        return block(f"with tf.variable_scope({scope}) as vs", switch, body)

    def _listing(self) -> str:
        listing = self._draft.habit(
            "listing", collection=40, globals=12, by_scope=8, by_name=14, by_position=6, returned=30
        )
        return "collection" if listing == "returned" and not self._names_all_variables else listing

    def _returns_variables(self, listing: str) -> bool:
        """A builder that is already written returns what it did for its first caller."""
        written = self._part.builders.get(self._name)
        return written.endswith("]") if written else listing == "returned"

    def _stack(self) -> str:
        draft = self._draft
        data = {name: width for name, width in self._inputs.items() if width}
        source, width = ", ".join(data), " + ".join(data.values())
        activation = draft.one_of(*["tf.nn.relu"] * 4, "tf.nn.tanh", "tf.tanh", "tf.nn.elu")
        numbered = draft.chance(0.5)
        code = []
        if len(data) > 1:
            code.append(f"joined = tf.concat([{source}], axis=1)")
            source = "joined"
        elif draft.constants.get(width) == IMAGE_SIZE:
            draft.features.add("convolution")
            conv = Layer("conv", "[3, 3, 1, 2]", "2", activation, convolves=True)
            code.append(f"image = tf.reshape({source}, [-1, 4, 4, 1])")
            code.append(self._layer(conv, "image", "maps"))
            code.append(f"flat = {layers.pool_and_flatten(draft, 'maps', 8)}")
            source, width = "flat", "8"
        for depth in range(1, draft.one_of(1, 1, 2) + 1):
            units = draft.constant("N_HIDDEN", 6, 8, 10) if depth == 1 else "5"
            hidden = f"h{depth}" if numbered else "hidden"
            # Batch norm cancels a bias, and Adam would blow the rounding in its gradient up.
            normed = "is_training" in self._inputs and depth == 1
            shape = f"[{width}, {units}]"
            layer = Layer(
                f"fc{depth}", shape, units, activation * (not normed), has_bias=not normed
            )
            code.append(self._layer(layer, source, hidden))
            if normed:
                self._names_all_variables = False
                code.append(
                    f"{hidden} = {activation}({layers.batch_norm(draft, hidden, 'is_training')})"
                )
            source, width = hidden, units
        if "keep_prob" in self._inputs:
            code.append(f"{source} = {layers.dropout(draft, source, 'keep_prob')}")
        for head, (units, squash) in self._heads.items():
            code.append(
                self._layer(Layer(head, f"[{width}, {units}]", units, squash), source, head)
            )
        return lines(*code)

    def _layer(self, layer: Layer, source: str, result: str) -> str:
        code, variables = layers.write_layer(self._draft, layer, source, result)
        self._variables += variables
        self._names_all_variables &= bool(variables)
        return code


def _with_listing(code: str, listing: str, name: str, scope: str) -> str:
    if listing == "by_position":
        return lines(
            "n_earlier = len(tf.trainable_variables())",
            code,
            f"{name} = tf.trainable_variables()[n_earlier:]",
        )
    variables = {
        "collection": f"tf.get_collection(tf.GraphKeys.TRAINABLE_VARIABLES, scope={scope})",
        "globals": f"tf.get_collection(tf.GraphKeys.GLOBAL_VARIABLES, {scope})",
        "by_scope": f"tf.trainable_variables({scope})",
        "by_name": f"[v for v in tf.trainable_variables() if v.name.startswith({scope})]",
    }.get(listing)
    return lines(code, f"{name} = {variables}" if variables else "")


def placeholder(draft: Draft, name: str, *shape: str, dtype: str = "tf.float32") -> str:
    habit = draft.habit("placeholders", short=4, named=4, keywords=2)
    if habit == "keywords":
        return f"@{name} = tf.placeholder(shape=[{', '.join(shape)}], dtype={dtype})"
    label = f", name='{name}'" if habit == "named" else ""
    return f"@{name} = tf.placeholder({dtype}, [{', '.join(shape)}]{label})"
