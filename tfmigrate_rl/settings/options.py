"""What the user asked for, by flag or by argument, laid over what the configuration says."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfmigrate_rl.model.contract_faults import OPT_IN
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.model.verdicts import VerifierSettings
from tfmigrate_rl.settings.pyproject import SETTINGS, Config, ConfigError, find_config, hint
from tfmigrate_rl.settings.selection import Selection

DEFAULT_TIME_BUDGET = 780.0


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each is the flag of the same name. One that is left out is taken from pyproject.toml."""

    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    exclude: Sequence[str] = ()
    compat_fallback: bool | None = None
    target_ray: str | None = None
    add: Sequence[str] = ()
    python: str | os.PathLike[str] | None = None
    baseline_python: str | os.PathLike[str] | None = None
    timeout: float | None = None
    memory_mb: int | None = None
    jobs: int | None = None
    no_cache: bool = False
    time_budget: float | None = None
    faithful: bool | None = None
    formatter: str | None = None
    partial: bool | None = None


@dataclass(frozen=True)
class Request:
    """What `check`, `diff` or `rewrite` is to work on, and how."""

    settings: VerifierSettings
    target: Target
    selection: Selection
    verifying: bool
    formatter: tuple[str, ...] | None = None
    """The words of the command for `rewrite`. Empty if the user has said that there is none."""


def for_migrating(
    options: Options, paths: Sequence[Path], verifying: bool, *, writing: bool = False
) -> Request:
    _check_exist(paths)
    for name in options.add:
        if name not in OPT_IN.values():
            raise ConfigError(f"--add: unknown value {name} ({hint(name, OPT_IN.values())})")
    if options.add and not verifying:
        raise ConfigError("--add needs the models to be run, so it needs verification.")
    lists = (_value(key, options, ()) for key in ("select", "ignore", "exclude"))
    selection = Selection(paths, *lists)
    configs = selection.configs()
    target = Target(
        _value("target-ray", options, configs),
        additions=frozenset(options.add),
        compat_fallback=bool(_value("compat-fallback", options, configs)),
        faithful=bool(_value("faithful", options, configs)),
        partial=bool(_value("partial", options, configs)),
    )
    formatter = _value("formatter", options, configs) if writing else None
    return Request(_settings(options, configs), target, selection, verifying, formatter)


def for_verifying(options: Options, old: Path, new: Path) -> VerifierSettings:
    _check_exist([old, new])
    if old.is_dir() != new.is_dir():
        raise ConfigError("OLD and NEW must be two files or two folders.")
    return _settings(options, [find_config(new.resolve())])


def _check_exist(paths: Sequence[Path]) -> None:
    if not paths:
        raise ConfigError("no path was given")
    for path in paths:
        if not os.path.exists(path):
            raise ConfigError(f"{path}: does not exist")


def _settings(options: Options, configs: Sequence[Config]) -> VerifierSettings:
    given = {
        "python": options.python and os.fspath(options.python),
        "baseline_python": options.baseline_python and os.fspath(options.baseline_python),
        "timeout": _value("timeout", options, configs),
        "time_budget": _value("time-budget", options, configs) or DEFAULT_TIME_BUDGET,
        "memory_mb": _value("memory-mb", options, configs),
        "jobs": _value("jobs", options, configs),
        "cache": not options.no_cache,
    }
    return VerifierSettings(**{name: value for name, value in given.items() if value is not None})


def _value(key: str, options: Options, configs: Iterable[Config]) -> Any:
    """A setting that holds for the whole run, so that the configurations must agree on it."""
    if (given := getattr(options, key.replace("-", "_"))) is not None:
        try:
            return SETTINGS[key](given)
        except ValueError as error:
            raise ConfigError(f"--{key}: {error}") from None
    files = {config.settings[key]: config.path for config in configs if key in config.settings}
    if len(files) > 1:
        first, second, *_ = files.values()
        remedy = f"run the two projects apart, or give --{key}"
        raise ConfigError(f"{first} and {second} disagree on {key}; {remedy}")
    return next(iter(files), None)
