"""Command-line flags as `tf.app` handled them."""

from __future__ import annotations

import sys
from typing import Any

from absl import app, flags


class _LazyFlags:
    """absl's flags, which parse the command line when one is first read."""

    def __getattr__(self, name: str) -> Any:
        if not flags.FLAGS.is_parsed() and name in flags.FLAGS:
            flags.FLAGS(sys.argv)
        return getattr(flags.FLAGS, name)

    def _parse_flags(self) -> None:
        flags.FLAGS(sys.argv, known_only=True)

    def __setattr__(self, name: str, value: Any) -> None:
        # Until TF 1.5, a program could also keep values of its own among them.
        if name not in flags.FLAGS:
            flags.DEFINE_string(name, None, "Set by the program.")
        setattr(flags.FLAGS, name, value)

    def __getitem__(self, name: str) -> Any:
        return flags.FLAGS[name]

    def __iter__(self) -> Any:
        return iter(flags.FLAGS)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return flags.FLAGS(*args, **kwargs)


lazy_flags = _LazyFlags()


def integer_flag(name: str, default: float, help: str) -> None:
    """It takes a whole number, but its default may be a float, such as infinity."""
    flags.DEFINE_integer(name, None, help, allow_override=True)
    flags.FLAGS[name].default = flags.FLAGS[name].value = default


def run_main(main: Any = None, argv: list[str] | None = None) -> None:
    """Parse the flags that are known, and give `main` the rest."""
    main = main or sys.modules["__main__"].main
    app.run(main, argv, flags_parser=lambda given: flags.FLAGS(given, known_only=True))
