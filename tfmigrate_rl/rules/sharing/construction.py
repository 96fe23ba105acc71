"""Write the expression that builds a layer or variable, and the one that applies it."""

import ast
import re
from collections.abc import Mapping

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.tf_api.forms import Style
from tfmigrate_rl.editing import layout
from tfmigrate_rl.editing.calls import Edit, EditableCall
from tfmigrate_rl.editing.support_placement import NAME as SUPPORT
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sharing.arguments import Argument, Arguments
from tfmigrate_rl.rules.sharing.averages import update_argument
from tfmigrate_rl.rules.sharing.sites import Site
from tfmigrate_rl.rules.sharing.survey import Survey


def class_name(step: Step, site: Site) -> str:
    """How the site's module spells the class that takes the site's place."""
    assert site.layer is not None
    if site.style is Style.KERAS:
        return step.editor(site.module).text(site.call.func)
    if site.layer.in_support:
        return step.support(site.module, site.layer.class_name)
    return f"{step.tf(site.module)}.keras.layers.{site.layer.class_name}"


def call_instead(step: Step, site: Site, helper: str, more: Edit) -> None:
    """Have the site call this function of the added module, and change its arguments to suit."""

    def change(call: EditableCall) -> str | None:
        call.function = step.support(site.module, helper)
        return more(call)

    step.editor(site.module).edit_call(site.call, site.parameters, change)


def rename(step: Step, site: Site, more: Edit) -> None:
    """As `call_instead` with its own counterpart, even if it is not called or hides arguments."""
    if site.is_called and site.args.get("**") is not site.node:
        call_instead(step, site, site.support_name, more)
    else:
        node = site.call.func if site.is_called else site.node
        step.editor(site.module).replace(
            node, lambda _: step.support(site.module, site.support_name)
        )


def _is_int(module: Module, node: ast.expr | None) -> bool:
    match node:
        case ast.Constant(int()) | ast.Call(ast.Name("int" | "len")):
            return True
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.FloorDiv(), right):
            return _is_int(module, left) and _is_int(module, right)
        case ast.Name():
            return isinstance(value := module.value(node), ast.Constant) and _is_int(module, value)
    return False


class Construction:
    """Its methods render text, so they are called from function edits."""

    def __init__(self, step: Step, survey: Survey, site: Site, arguments: Arguments) -> None:
        self._step, self._project, self._site = step, survey.project, site
        self._editor = step.editor(site.module)
        self._arguments = arguments
        self._update = update_argument(step, survey, site)

    def text(self, argument: Argument) -> str:
        if isinstance(argument.value, str):
            quoted = argument.value.replace('"', self._editor.quote)
            return quoted.replace(
                "{tf}", self._step.tf(self._site.module) if "{tf}" in quoted else ""
            )
        text = self._editor.text(argument.value)
        if "\n" in text and not re.search(r"#|'''|\"\"\"|\\\n", text):
            text = re.sub(r"(?<=[(\[{])\n\s*|,?\n\s*(?=[)\]}])", "", text)
            text = re.sub(r"\s*\n\s*", " ", text)
        return text

    def built(
        self, name: str, column: int, margin: str, parameters: Mapping[str, str] | None = None
    ) -> str:
        """`parameters` are names that stand in for arguments."""
        given = self._arguments.constructor
        values = {key: self.text(each) for key, each in given.items()} | dict(parameters or {})
        for key in values.keys() & {"units", "filters"} if self._site.is_tf1 else ():
            if not _is_int(self._site.module, self._arguments.node(key)):
                values[key] = f"int({values[key]})"  # Keras takes none of NumPy's integers
        if self._site.layer is None:
            function, arguments = self._variable(values, set(parameters or ()))
        else:
            function = class_name(self._step, self._site)
            positional = [key for key, each in given.items() if each.positional]
            arguments = [
                value if key in positional else f"**{value}" if key == "**" else f"{key}={value}"
                for key, value in values.items()
            ]
            arguments += [f"update={self._update}"] if self._update else []
        if name and self._site.style is not Style.CELL:
            arguments.append(f"name={self._editor.string(name)}")
        frozen = "trainable" in values and values["trainable"] != "True"
        wrapper = ""
        if frozen and self._site.is_tf1 and self._site.layer:
            wrapper = self._step.support(self._site.module, "really_frozen")
        column += len(wrapper)
        code = layout.call(
            function, arguments, column=column, margin=margin, unit=self._editor.unit
        )
        return f"{wrapper}({code})" if wrapper else code

    def applied(self, layer: str) -> str:
        """What stands where the site stood, given the code for its layer."""
        if inputs := self._site.args.get("inputs") if self._site.is_tf1 else None:
            training = self._arguments.training
            mode = f", training={self.text(training)}" if training else ""
            return self.activated(f"{layer}({self._editor.text(inputs)}{mode})")
        return layer

    def activated(self, output: str) -> str:
        activation = self._arguments.activation
        if activation is None or is_constant(activation.node, None):
            return output
        function = self.text(activation)
        module = self._site.module
        if activation.node and not self._project.tf(module, activation.node):
            # It may be None or a name.
            function = f"{self._step.tf(module)}.keras.activations.get({function})"
        return f"{function}({output})"

    def _variable(self, values: dict[str, str], passed: set[str]) -> tuple[str, list[str]]:
        step, module = self._step, self._site.module
        tf = step.tf(module)
        shape, dtype, start = (values.get(key) for key in ("shape", "dtype", "initializer"))
        node = self._arguments.node("initializer")
        given = self._arguments.node("dtype")
        if (
            shape
            and given
            and self._project.tf(module, given) == "float32"
            and "dtype" not in passed
        ):
            dtype = None
        options = [f"trainable={values['trainable']}"] if "trainable" in values else []
        if shape is None:
            return f"{tf}.Variable", [str(start), *([f"dtype={dtype}"] if dtype else []), *options]
        listed = isinstance(self._site.given("shape"), ast.List | ast.Tuple)
        if listed and start is None and dtype is None:
            value = f"{tf}.keras.initializers.GlorotUniform()({shape})"
        elif listed and self._is_initializer(node) and "dtype" not in passed:
            dtype = dtype or (f"{tf}.float32" if self._types_by_value(node) else None)
            value = f"{start}({shape}{f', dtype={dtype}' if dtype else ''})"
        else:
            parts = [str(start), shape, *([dtype] if dtype else [])]
            value = f"{step.support(module, 'initial_value')}({', '.join(parts)})"
        return f"{tf}.Variable", [value, *options]

    def _types_by_value(self, node: ast.expr | None) -> bool:
        """Given no dtype, a constant initializer takes it from its value: int32 for a 0."""
        name = self._project.tf_call(self._site.module, node) or ""
        match node:
            case ast.Call(args=[ast.Constant(value=float())], keywords=[]):
                return False
        return "constant" in name.lower()

    def _is_initializer(self, node: ast.expr | None) -> bool:
        """Whether it is surely an initializer object, and not a value, a class or None."""
        if not isinstance(node, ast.Call):
            return False
        name = self._project.qualified(self._site.module, node.func) or ""
        ours = self._project.tf(self._site.module, node.func) is not None or SUPPORT in name
        return ours and "initializer" in name
