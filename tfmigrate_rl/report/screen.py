"""One output stream: styled on a terminal, and plain, without the cost of rich, anywhere else."""

import os
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TextIO

from tfmigrate_rl.report.wording import printable

if TYPE_CHECKING:
    from rich.console import Console

Part = str | tuple[str, str]
"""Text, or text and its style. It is never read as markup."""


class Screen:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.is_terminal = stream.isatty()
        self.is_styled = self.is_terminal or bool(os.environ.get("FORCE_COLOR"))
        # A locale that lacks a character of a path must not cost the report.
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")

    @cached_property
    def console(self) -> "Console":
        from rich.console import Console

        # On its own, rich drops the colours for NO_COLOR and keeps bold and dim.
        colours: Literal["auto"] | None = None if os.environ.get("NO_COLOR") else "auto"
        return Console(file=self.stream, soft_wrap=True, highlight=False, color_system=colours)

    def say(self, *parts: Part) -> None:
        pairs = [(part, "") if isinstance(part, str) else part for part in parts]
        if self.is_styled:
            from rich.text import Text

            self.console.print(Text.assemble(*((printable(text), style) for text, style in pairs)))
        else:
            self.stream.write(printable("".join(text for text, _ in pairs)) + "\n")

    def write(self, content: bytes) -> None:
        """Byte for byte, whatever the locale."""
        self.stream.flush()
        self.stream.buffer.write(content)
        self.stream.buffer.flush()
