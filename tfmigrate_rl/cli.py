"""The command line. Everything heavy is imported only once a command runs."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import click

from tfmigrate_rl import __version__

_Command = TypeVar("_Command", bound=Callable[..., Any])
_EXISTING = click.Path(exists=True, readable=False, path_type=Path)
_paths = click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=_EXISTING)
_verify_too = click.option("--verify", is_flag=True, help="Also run the old and the new code.")

_VERIFIER_OPTIONS = (
    click.option(
        "--python",
        metavar="EXE",
        help="Interpreter for the migrated code, with your dependencies. Default: the active "
        "virtual environment if it has TensorFlow, else this tool's own.",
    ),
    click.option(
        "--baseline-python",
        metavar="EXE",
        help="Interpreter for the original code; best, a real TF 1.x. Default: compat.v1.",
    ),
    click.option(
        "--timeout",
        metavar="SECONDS",
        type=click.FloatRange(min=0, min_open=True),
        help="Time limit for one run of one model.",
    ),
    click.option(
        "--memory-mb", metavar="MB", type=click.IntRange(min=1), help="Memory limit for one run."
    ),
    click.option("--jobs", metavar="N", type=click.IntRange(min=1), help="Processes at a time."),
    click.option("--no-cache", is_flag=True, help="Verify again even if nothing has changed."),
    click.option("-v", "--verbose", is_flag=True, help="Show each model's variables."),
)


def _version(_: click.Context, __: click.Parameter, text: str | None) -> tuple[int, ...] | None:
    if text is not None and not re.fullmatch(r"[0-9]+\.[0-9]+(\.[0-9]+)?", text):
        raise click.BadParameter(f"{text!r} is not a version such as 2.61.")
    return None if text is None else tuple(map(int, text.split(".")))


_target_ray = click.option(
    "--target-ray",
    metavar="X.Y",
    callback=_version,
    help="The Ray version to migrate to. Default: the one in --python, else a current one.",
)


_compat_fallback = click.option(
    "--compat-fallback",
    is_flag=True,
    help="Respell what cannot be made native with compat.v1, so that it runs. It stays listed as "
    "work left.",
)


_add = click.option(
    "--add",
    multiple=True,
    type=click.Choice(["log-std", "value-head"]),
    help="Add these weights to an RLlib model that is found to lack them. May be repeated.",
)


def _verifier_options(command: _Command) -> _Command:
    for option in reversed(_VERIFIER_OPTIONS):
        command = option(command)
    return command


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="tfmigrate-rl")
def main() -> None:
    """Move TF1-era models to native TensorFlow 2, and prove each rewrite by running it.

    Verifying runs your code. Exit code 2 is a usage error or a file that could not be read.
    """


@main.command()
@_paths
@_target_ray
@_compat_fallback
@_add
@_verify_too
@_verifier_options
def diff(paths: tuple[Path, ...], verify: bool, **options: Any) -> None:
    """Show the rewrite as a patch. Writes nothing.

    Exits 1 only if, with --verify, a rewrite differs from its original.
    """
    _run("diff", options, paths, verify)


@main.command()
@_paths
@_target_ray
@_compat_fallback
@_add
@click.option("--no-verify", is_flag=True, help="Run nothing. Implies --allow-unverified.")
@click.option("--allow-unverified", is_flag=True, help="Also write what could not be verified.")
@_verifier_options
def rewrite(
    paths: tuple[Path, ...], no_verify: bool, allow_unverified: bool, **options: Any
) -> None:
    """Verify the rewrite, and write it in place.

    Exits 1 if any TF1 code is left.
    """
    _run("rewrite", options, paths, not no_verify, allow_unverified or no_verify)


@main.command()
@_paths
@_target_ray
@_compat_fallback
@_verify_too
@_verifier_options
def check(paths: tuple[Path, ...], verify: bool, **options: Any) -> None:
    """List the TF1 code, as a CI gate. Writes nothing.

    Exits 1 if there is any, whether it can be fixed or not.
    """
    _run("check", options, paths, verify)


@main.command("verify")
@click.argument("old", type=_EXISTING)
@click.argument("new", type=_EXISTING)
@_verifier_options
def verify_command(old: Path, new: Path, **options: Any) -> None:
    """Compare two files or trees, migrated by anyone.

    Exits 0 only if every model is equivalent or repaired.
    """
    if old.is_dir() != new.is_dir():
        raise click.UsageError("OLD and NEW must be two files or two folders.")
    _run("verify", options, old, new)


def _run(command: str, options: dict[str, Any], *arguments: Any) -> NoReturn:
    from tfmigrate_rl import pipeline
    from tfmigrate_rl.codemods.rule import Target
    from tfmigrate_rl.report.terminal import Terminal
    from tfmigrate_rl.verify import Settings, SetupError

    terminal = Terminal(verbose=options.pop("verbose"))
    options["cache"] = not options.pop("no_cache")
    if command != "verify":
        additions = frozenset(options.pop("add", ()))
        if additions and not arguments[1]:
            raise click.UsageError("--add needs the models to be run, so it needs verification.")
        fallback = options.pop("compat_fallback")
        target = Target(options.pop("target_ray"), additions=additions, compat_fallback=fallback)
        arguments = (target, *arguments)
    settings = Settings(**{name: value for name, value in options.items() if value is not None})
    try:
        raise SystemExit(getattr(pipeline, command)(terminal, settings, *arguments))
    except SetupError as error:
        terminal.problem(str(error))
        raise SystemExit(pipeline.BAD_INPUT) from error
