"""Put a class, at the top level of its file, in the place of a function that made variables."""

import ast
from collections.abc import Callable

from tfmigrate_rl.analysis.arguments import defaults
from tfmigrate_rl.editing import layout
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.pages import Page
from tfmigrate_rl.rules.plain.write.signatures import after_name, set_head
from tfmigrate_rl.rules.plain.write.writer import is_docstring


class NewClass:
    """What is left of the function is its `__init__`, or its `build` if that needs shapes."""

    def __init__(self, page: Page, node: ast.FunctionDef) -> None:
        self._page, self._writer, self._node = page, page.writer, node
        self._editor, self._frame = page.editor(node), page.writer.part_functions[node]
        self._is_lazy = node in page.writer.known.lazy
        self._docstring = node.body[0] if is_docstring(node.body[0]) else None

    def put(self, apply_block: Callable[[list[ast.stmt]], None]) -> None:
        page, node, editor = self._page, self._node, self._editor
        parameters, opening = self._constructor()
        if self._docstring:
            editor.remove(self._docstring)
        if self._is_lazy:
            set_head(page, node, "build", ["self", *self._shapes()])
            head = f"def __init__({', '.join(parameters)}):"
            constructor = page.laid_out([head, *(editor.unit + x for x in opening), ""], 1)
        else:
            set_head(page, node, "__init__", parameters, opening)
            constructor = ""
        apply_block(node.body[1:] if self._docstring else node.body)
        editor.remove(node, with_comments=True)
        module = page.module
        top = next(x for x in (node, *module.ancestors(node)) if module.parent(x) is module.tree)
        assert isinstance(top, ast.stmt)
        # The text is taken later, when it has all the edits of the function's body.
        if top is node:
            editor.insert_before(top, lambda: self._text(constructor))
        else:
            editor.insert_above(top, lambda: self._text(constructor) + "\n\n")

    def _constructor(self) -> tuple[list[str], list[str]]:
        """Its parameters, and the lines that keep them."""
        writer, node, frame = self._writer, self._node, self._frame
        own, names = writer.own_parameters(frame), writer.constructor_parameters(frame)
        usual = [value for name, value in defaults(node.args).items() if name in own]
        if any(self._is_local(each) for value in usual for each in ast.walk(value)):
            raise self._page.refuse(node, "a default of a function that makes layers is computed")
        parameters, opening = ["self"], ["super().__init__()"]
        for name in names:
            parameters.append(name + after_name(self._page, node, name) if name in own else name)
            if self._is_lazy or name in writer.known.kept[node]:
                attribute = writer.name(frame, ("parameter", name), [name, f"{name}_value"])
                opening.append(f"self.{attribute} = {name}")
        return parameters, opening

    def _is_local(self, node: ast.AST) -> bool:
        """Whether it is a variable of a function, which the class cannot see."""
        if not isinstance(node, ast.Name):
            return False
        module = self._page.module
        space = module.namespace(node)
        is_bound = bool(space.function and module.bindings(node))
        return is_bound and space.owner_of(node.id) is not module.globals

    def _shapes(self) -> list[str]:
        """The parameters of `build`, up to the last that it reads."""
        writer = self._writer
        inputs = [*writer.call_parameters(self._node), *writer.extra_inputs(self._frame).values()]
        read = {name for each in writer.calls_of(self._node) for name in each.shapes_read}
        return [f"{each}_shape" for each in inputs[: max(map(inputs.index, read)) + 1]]

    def _text(self, constructor: str) -> str:
        page, writer, node, editor = self._page, self._writer, self._node, self._editor
        made = editor.statement_text(node, with_comments=False)
        if node.decorator_list:
            made = made[made.index("def ") :]
        if not self._is_lazy and all(writer.is_gone(x) or x is self._docstring for x in node.body):
            made = made.rstrip().removesuffix("pass")
        body = f"{constructor}{made.rstrip()}\n"
        if self._docstring:
            margin = editor.margin(self._docstring)
            body = f"{layout.dedent(margin + page.source(self._docstring), margin)}\n\n{body}"
        if node in page.edits.call_methods:
            body += "\n" + page.laid_out(page.edits.call_methods[node], 1)
        body += page.new_methods(node)
        comments = "".join(f"{each}\n" for each in text.comments_above(page.module, node))
        base = "tf.keras.layers.Layer" if writer.is_layer(node) else "tf.Module"
        head = f"class {writer.class_name(self._frame)}({writer.spelled(page.module, base)}):"
        return f"{comments}{head}\n{layout.indent(body, editor.unit)}"
