"""Print the public surface of the `tfmigrate_rl` on the path, as one fact to a line."""

import dataclasses
import enum
import inspect
import re
import tempfile

import click
from click.testing import CliRunner

from tfmigrate_rl import api, cli, rllib_weights


def surface():
    return [*_commands(), *_rules(), *_module(api), *_module(rllib_weights), *_result()]


def _commands():
    for name, command in {"tfmigrate-rl": cli.main, **cli.main.commands}.items():
        for place, each in enumerate(command.params):
            if isinstance(each, click.Argument):
                yield f"{name}: argument {place} is {each.name}, with nargs={each.nargs}"
                continue
            for flag in (*each.opts, *each.secondary_opts):
                kind = "a switch" if each.is_flag else f"a {each.type.name}"
                yield f"{name}: {flag} is {kind}{', repeatable' * each.multiple}"
                for choice in getattr(each.type, "choices", ()):
                    yield f"{name}: {flag} takes {choice}"
        yield f"{name}: requires {[each.name for each in command.params if each.required]}"


def _rules():
    def explained(*topic):
        return CliRunner().invoke(cli.main, ["explain", *topic]).stdout

    for code, name in re.findall(r"(TFM\d+) `([\w-]+)`", explained()):
        yield f"rule {code} is {name}"
        for refusal in re.findall(r"^\| `([\w-]+)` \|", explained(code), re.MULTILINE):
            yield f"rule {code} has the refusal {refusal}"


def _module(module):
    for short in module.__all__:
        name, value = f"{module.__name__}.{short}", getattr(module, short)
        if inspect.isfunction(value) or value is api.Options:
            yield from _signature(name, value)
        elif issubclass(value, enum.Enum):
            yield from (f"{name}.{each.name} is {each.value!r}" for each in value)
        elif issubclass(value, Exception):
            yield f"{name} is an exception"
        else:
            fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
            yield from _attributes(name, {*vars(value), *(each.name for each in fields)})


def _result():
    with tempfile.TemporaryDirectory() as empty:
        yield from _attributes("tfmigrate_rl.api.Result", vars(api.check(empty)))
    yield from _signature("tfmigrate_rl.api.Result.render", api.Result.render)


def _attributes(owner, names):
    return (f"{owner} has {name}" for name in sorted(names) if not name.startswith("_"))


def _signature(name, function):
    parameters = inspect.signature(function).parameters.values()
    yield f"{name} requires {[each.name for each in parameters if each.default is each.empty]}"
    for place, each in enumerate(parameters):
        where = "by keyword" if each.kind is each.KEYWORD_ONLY else f"at {place} or by keyword"
        default = "Options()" if each.default == api.Options() else repr(each.default)
        yield f"{name} takes {each.name} {where}" + f", else {default}" * (
            each.default is not each.empty
        )


if __name__ == "__main__":
    print(*surface(), sep="\n")
