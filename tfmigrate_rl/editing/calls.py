"""Change the arguments of one call by parameter name, keeping its layout and comments."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tfmigrate_rl.editing import layout

if TYPE_CHECKING:
    import libcst


@dataclass
class _Argument:
    name: str
    value: str
    keyword: bool
    star: str = ""
    breaks_before: bool = False
    comments: list[str] = field(default_factory=list)


class EditableCall:
    """Positional arguments go by the names in `parameters`; a `**mapping` goes by "**"."""

    def __init__(
        self, text: str, parameters: Sequence[str], column: int, margin: str, unit: str
    ) -> None:
        import libcst  # slow to import, and a check of clean code never needs it

        self._print = libcst.Module([]).code_for_node
        self._column, self._margin, self._unit = column, margin, unit
        node = libcst.ensure_type(libcst.parse_expression(f"({text})"), libcst.Call)
        self.function = self._print(node.func)
        self._opening = self._print(node.whitespace_before_args)
        self._continuation = self._closing = ""
        self._arguments: list[_Argument] = []
        gap = self._opening
        for index, argument in enumerate(node.args):
            gap = self._take(argument, index, parameters, gap)
        self._closing = gap if node.args else ""
        self._trailing_comma = bool(node.args) and isinstance(node.args[-1].comma, libcst.Comma)
        self._aligned = self._continuation == " " * (column + len(self.function) + 1)
        self._old_length = len(text)

    def _take(self, node: "libcst.Arg", index: int, parameters: Sequence[str], gap: str) -> str:
        import libcst

        comma = self._print(node.comma) if isinstance(node.comma, libcst.Comma) else ""
        after = comma + self._print(node.whitespace_after_arg)
        if "\n" in gap:
            # The comma may open the line.
            self._continuation = self._continuation or gap.rpartition("\n")[2].replace(",", " ")
        positional = parameters[index] if index < len(parameters) else f"#{index}"
        name = node.keyword.value if node.keyword else node.star or positional
        value = self._print(node.value)
        if isinstance(node.value, libcst.GeneratorExp) and not node.value.lpar:
            value = f"({value})"
        broken = index > 0 and "\n" in gap
        notes = layout.comments(after)
        self._arguments.append(_Argument(name, value, bool(node.keyword), node.star, broken, notes))
        return after

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def __getitem__(self, name: str) -> str:
        return self._arguments[self.names.index(name)].value

    def get(self, name: str, default: str) -> str:
        return self[name] if name in self else default  # noqa: SIM401

    def __setitem__(self, name: str, value: str) -> None:
        """Change an argument's value, or add it as a keyword."""
        if name in self:
            self._arguments[self.names.index(name)].value = value
            return
        last = self.names.index("**") if "**" in self else len(self._arguments)
        one_a_line = len(self._arguments) > 1 and all(a.breaks_before for a in self._arguments[1:])
        self._arguments.insert(last, _Argument(name, value, True, breaks_before=one_a_line))

    @property
    def names(self) -> list[str]:
        return [argument.name for argument in self._arguments]

    def pop(self, name: str, *, shift: bool = False) -> str | None:
        """Remove an argument. Later positional ones become keywords, unless they may `shift`."""
        if name not in self:
            return None
        index = self.names.index(name)
        if not shift and not self._arguments[index].keyword:
            self.to_keyword(name)
        gone = self._arguments.pop(index)
        if index < len(self._arguments):
            self._arguments[index].breaks_before |= gone.breaks_before
        if self._arguments:
            self._arguments[max(index - 1, 0)].comments += gone.comments
            self._arguments[0].breaks_before = False
        return gone.value

    def drop(self, *names: str) -> None:
        """Remove whichever of these it has."""
        for name in names:
            self.pop(name)

    def rename(self, old: str, new: str) -> None:
        if old in self:
            self._arguments[self.names.index(old)].name = new

    def to_keyword(self, name: str) -> None:
        """Spell this argument, and so all that follow it, with its name."""
        if name in self:
            for argument in self._arguments[self.names.index(name) :]:
                argument.keyword = not argument.star

    def prepend(self, value: str) -> None:
        self._arguments.insert(0, _Argument("#first", value, False))

    def to_position(self, name: str, index: int) -> None:
        """Give this argument by position. Those before `index` must be given so already."""
        breaks = [argument.breaks_before for argument in self._arguments]
        argument = self._arguments.pop(self.names.index(name))
        argument.keyword = False
        self._arguments.insert(index, argument)
        for each, breaks_before in zip(self._arguments, breaks, strict=True):
            each.breaks_before = breaks_before

    def arguments(self) -> list[str]:
        return [
            f"{each.name}={each.value}" if each.keyword else each.star + each.value
            for each in self._arguments
        ]

    @property
    def comments(self) -> list[str]:
        inside = (comment for argument in self._arguments for comment in argument.comments)
        return [*layout.comments(self._opening), *inside]

    def code(self, suffix: str = "", *, wrap: bool = True) -> str:
        """The call as it now stands, with `suffix` after its closing bracket."""
        kept = self._in_own_layout() + suffix
        lines = (" " * self._column + kept).split("\n")
        grew_too_long = max(map(len, lines)) > layout.WIDTH and len(kept) > self._old_length
        if self.comments or not (wrap and grew_too_long):
            return kept
        column = self._column + len(suffix)
        wrapped = layout.call(
            self.function, self.arguments(), column=column, margin=self._margin, unit=self._unit
        )
        return wrapped + suffix

    def _in_own_layout(self) -> str:
        if not self._arguments:
            return f"{self.function}()"
        hang = self._continuation or self._margin + self._unit
        if self._aligned and "\n" not in self._opening:
            hang = " " * (self._column + len(self.function) + 1)
        shift = len(hang) - len(self._continuation) if self._continuation else 0
        text, waiting = self.function + "(" + self._opening, list[str]()
        for index, (argument, code) in enumerate(
            zip(self._arguments, self.arguments(), strict=True)
        ):
            if index:
                broken = argument.breaks_before or waiting
                text += "," + (_commented(waiting, hang) + "\n" + hang if broken else " ")
            text += layout.shift_continuations(code, shift)
            waiting = argument.comments
        text += "," if self._trailing_comma else ""
        if "\n" in self._closing or waiting:
            margin = self._closing.rpartition("\n")[2] if "\n" in self._closing else self._margin
            text += _commented(waiting, hang) + "\n" + margin
        return text + ")"


Edit = Callable[[EditableCall], str | None]
"""Changes a call in place, or returns the text that replaces it."""


def dropping(*names: str) -> Edit:
    return lambda call: call.drop(*names)


def setting(values: Mapping[str, str]) -> Edit:
    def edit(call: EditableCall) -> None:
        for name, value in values.items():
            call[name] = value

    return edit


def _commented(comments: list[str], hang: str) -> str:
    return "  " + f"\n{hang}".join(comments) if comments else ""
