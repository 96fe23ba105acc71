"""The command line. Everything heavy is imported only once a command runs."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from tfmigrate_rl import __version__

if TYPE_CHECKING:
    from tfmigrate_rl.report.terminal import Terminal
    from tfmigrate_rl.settings.options import Options

_Command = TypeVar("_Command", bound=Callable[..., Any])
_EXISTING = click.Path(exists=True, readable=False, path_type=Path)
_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)


def _together(*decorators: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _complete_codes(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
    from tfmigrate_rl.settings.codes import ALL_CODES

    before, comma, last = typed.rpartition(",")
    return [before + comma + code for code in sorted(ALL_CODES) if code.startswith(last.upper())]


def _complete_topics(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
    from tfmigrate_rl.report.rule_pages import topics

    return [topic for topic in topics() if topic.lower().startswith(typed.lower())]


def _report_file(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    if path is not None and not path.parent.is_dir():
        raise click.BadParameter(f"the folder {path.parent} does not exist.")
    if path is not None and path.suffix.lower() not in (".html", ".htm") and path.is_file():
        raise click.BadParameter(f"{path} would be overwritten, and is no .html file.")
    return path


_code_options = _together(
    click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=_EXISTING),
    click.option(
        "--select",
        metavar="CODES",
        multiple=True,
        shell_complete=_complete_codes,
        help="Only these rules, such as TFM101,TFM2.",
    ),
    click.option(
        "--ignore",
        metavar="CODES",
        multiple=True,
        shell_complete=_complete_codes,
        help="Neither report nor change what these rules find.",
    ),
    click.option(
        "--exclude",
        metavar="PATTERN",
        multiple=True,
        help="Neither report nor change these files; as in .gitignore. May be repeated.",
    ),
    click.option(
        "--target-ray",
        metavar="X.Y",
        help="The Ray version to migrate to. Default: the one in --python, else a current one.",
    ),
    click.option(
        "--compat-fallback/--no-compat-fallback",
        default=None,
        help="Respell what cannot be made native with compat.v1, so that it runs. It stays listed "
        "as work left.",
    ),
    click.option(
        "--partial/--no-partial",
        default=None,
        help="Where a few lines hold a program back, migrate the rest, unverified, and leave a "
        "to-do at each, which raises when it is reached.",
    ),
    click.option(
        "--faithful/--no-faithful",
        default=None,
        help="Leave the plain form untried: keep the code's structure, with a layer table and "
        "traced functions.",
    ),
    click.option(
        "--html",
        metavar="FILE",
        type=_FILE,
        callback=_report_file,
        help="Also write a report for reviewers, as one page.",
    ),
)
_verifier_options = _together(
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
        "--time-budget",
        metavar="SECONDS",
        type=click.FloatRange(min=0, min_open=True),
        help="Time limit for the whole command. Finished verdicts are kept. Default: 780.",
    ),
    click.option(
        "--memory-mb", metavar="MB", type=click.IntRange(min=1), help="Memory limit for one run."
    ),
    click.option("--jobs", metavar="N", type=click.IntRange(min=1), help="Processes at a time."),
    click.option(
        "--no-cache", is_flag=True, help="Plan and verify again even if nothing has changed."
    ),
    click.option(
        "-v",
        "--verbose",
        is_flag=True,
        help="Show each model's variables, every blocker, and the whole of an added file.",
    ),
)
_verify_too = click.option("--verify", is_flag=True, help="Also run the old and the new code.")
_add = click.option(
    "--add",
    multiple=True,
    type=click.Choice(["log-std", "value-head"]),
    help="Add these weights to an RLlib model that is found to lack them. May be repeated.",
)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="tfmigrate-rl")
def main() -> None:
    """Move TF1-era models to native TensorFlow 2, and check each rewrite by running it.

    Verifying runs your code. Exit code 2 is a usage error or a file that could not be read.
    Settings are read from [tool.tfmigrate-rl] in pyproject.toml.
    """


@main.command()
@_code_options
@_add
@_verify_too
@_verifier_options
def diff(paths: tuple[Path, ...], verify: bool, **flags: Any) -> None:
    """Show the rewrite as a patch. Writes nothing.

    Exits 1 only if, with --verify, a rewrite differs from its original, and that is not accepted.
    """
    from tfmigrate_rl import pipeline
    from tfmigrate_rl.settings import options

    with _reporting(flags) as (terminal, chosen):
        raise SystemExit(pipeline.diff(terminal, options.for_migrating(chosen, paths, verify)))


@main.command()
@_code_options
@_add
@click.option("--no-verify", is_flag=True, help="Run nothing. Implies --allow-unverified.")
@click.option("--allow-unverified", is_flag=True, help="Also write what could not be verified.")
@click.option(
    "--formatter",
    metavar="COMMAND",
    help='Run this on the files that were written, such as "ruff format".',
)
@_verifier_options
def rewrite(paths: tuple[Path, ...], no_verify: bool, allow_unverified: bool, **flags: Any) -> None:
    """Verify the rewrite, and write it in place.

    Exits 1 if any TF1 code is left.
    """
    from tfmigrate_rl import pipeline
    from tfmigrate_rl.settings import options

    with _reporting(flags) as (terminal, chosen):
        request = options.for_migrating(chosen, paths, not no_verify, writing=True)
        raise SystemExit(pipeline.rewrite(terminal, request, allow_unverified))


@main.command()
@_code_options
@click.option(
    "--format",
    type=click.Choice(["text", "json", "github", "sarif", "junit"]),
    default="text",
    help="How the findings are printed.",
)
@click.option("--baseline", metavar="FILE", type=_FILE, help="Report only what is not in FILE.")
@click.option("--update-baseline", is_flag=True, help="Record today's findings in the baseline.")
@click.option("--no-baseline", is_flag=True, help="Report all, whatever is in the baseline.")
@_verify_too
@_verifier_options
def check(
    paths: tuple[Path, ...],
    verify: bool,
    baseline: Path | None,
    update_baseline: bool,
    no_baseline: bool,
    **flags: Any,
) -> None:
    """List the TF1 code, as a CI gate. Changes no code.

    Exits 1 if there is any, whether it can be fixed or not.
    """
    from tfmigrate_rl import pipeline
    from tfmigrate_rl.settings import options
    from tfmigrate_rl.settings.baseline import Baselines

    if no_baseline and (baseline or update_baseline):
        raise click.UsageError("--no-baseline goes with neither --baseline nor --update-baseline.")
    with _reporting(flags) as (terminal, chosen):
        request = options.for_migrating(chosen, paths, verify)
        files = request.selection
        known = None if no_baseline else Baselines(files, baseline, updating=update_baseline)
        raise SystemExit(pipeline.check(terminal, request, known))


@main.command("verify")
@click.argument("old", type=_EXISTING)
@click.argument("new", type=_EXISTING)
@_verifier_options
def verify_command(old: Path, new: Path, **flags: Any) -> None:
    """Compare two files or trees, migrated by anyone.

    Exits 0 only if every model is equivalent or repaired, or its difference is accepted.
    """
    from tfmigrate_rl import pipeline
    from tfmigrate_rl.settings import options

    with _reporting(flags) as (terminal, chosen):
        settings = options.for_verifying(chosen, old, new)
        raise SystemExit(pipeline.verify(terminal, settings, old, new))


@main.command()
@click.argument("code", required=False, shell_complete=_complete_topics)
def explain(code: str | None) -> None:
    """Say what a rule does, or why code was declined.

    CODE is a rule's code or name, or the name of a refusal. Without it, the rules are listed.
    """
    from tfmigrate_rl.report import rule_pages

    with _reporting({}) as (terminal, _):
        terminal.page(rule_pages.index() if code is None else rule_pages.explanation(code))


@contextlib.contextmanager
def _reporting(flags: dict[str, Any]) -> "Iterator[tuple[Terminal, Options]]":
    from tfmigrate_rl.engine.command_result import BAD_INPUT
    from tfmigrate_rl.engine.signals import unwinding
    from tfmigrate_rl.model.errors import SetupError
    from tfmigrate_rl.report.terminal import Terminal
    from tfmigrate_rl.settings.options import Options
    from tfmigrate_rl.settings.pyproject import ConfigError

    shown = {name: flags.pop(name) for name in ("format", "html") if name in flags}
    terminal = Terminal(flags.pop("verbose", False), **shown)
    try:
        with unwinding():
            yield terminal, Options(**flags)
    except (ConfigError, SetupError) as error:
        terminal.problem(str(error))
        raise SystemExit(BAD_INPUT) from error
