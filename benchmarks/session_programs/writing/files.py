"""Spreads a program over files, each with the imports that it needs, and formats them."""

import ast
import subprocess
from collections.abc import Mapping

from ruff import find_ruff_bin  # type: ignore[import-untyped]

from benchmarks.session_programs.writing.draft import Draft, block, lines

IMPORTS = {
    "np": "import numpy as np",
    "tf": "import tensorflow as tf",
    "slim": "import tensorflow.contrib.slim as slim",
}


def write(draft: Draft, definitions: Mapping[str, str], main: str) -> dict[str, str]:
    if draft.has("starts=global_stream"):
        main = lines(f"np.random.seed({draft.random.randrange(100)})", main)
    if draft.chance(0.25):
        main = lines(f"tf.set_random_seed({draft.random.randrange(100)})", main)
    guard = "if __name__ == '__main__'"
    match draft.pick("entry", top_level=4, guarded=3, function=3):
        case "guarded":
            main = block(guard, main)
        case "function":
            main = lines(block("def main()", main), block(guard, "main()"))
    constants = {name: f"{name} = {value!r}" for name, value in draft.constants.items()}
    shared = constants | dict(sorted(draft.helpers.items(), key=lambda pair: "def " in pair[1]))
    used = _reached(main, {**shared, **definitions})
    shared = {name: code for name, code in shared.items() if name in used}
    models = {name: code for name, code in definitions.items() if name in used}
    match draft.pick("files", one=60, two=28 * bool(models), three=12 * bool(models)):
        case "one":
            modules = {"main": shared | models | {"": main}}
        case "two":
            modules = {"model": shared | models, "main": {"": main}}
        case _:
            modules = {"utils": shared, "model": models, "main": {"": main}}
    style = _style(draft)
    return {f"{name}.py": _formatted(_module(name, modules), style) for name in modules}


def _names(code: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}


def _reached(code: str, definitions: Mapping[str, str]) -> set[str]:
    reached: set[str] = set()
    waiting = [code]
    while waiting:
        found = (_names(waiting.pop()) & definitions.keys()) - reached
        reached |= found
        waiting += [definitions[name] for name in found]
    return reached


def _module(name: str, modules: Mapping[str, Mapping[str, str]]) -> str:
    *definitions, last = modules[name].values()
    body = lines(*definitions) + "\n\n" + last
    used = _names(body)
    imports = [line for alias, line in IMPORTS.items() if alias in used]
    for other, contents in modules.items():
        if other != name and (wanted := sorted(used & contents.keys())):
            imports.append(f"from {other} import {', '.join(wanted)}")
    return lines(*imports) + "\n\n" + body


def _style(draft: Draft) -> list[str]:
    indent = draft.pick("indent", four=84, two=10, tabs=6)
    return [
        f"line-length={draft.one_of(80, 100, 120, 120)}",
        f"indent-width={2 if indent == 'two' else 4}",
        f"format.indent-style='{'tab' if indent == 'tabs' else 'space'}'",
        f"format.quote-style='{draft.one_of('single', 'single', 'double')}'",
    ]


def _formatted(code: str, style: list[str]) -> str:
    settings = [f"--config={setting}" for setting in style]
    command = [find_ruff_bin(), "format", "--isolated", "--target-version=py37", *settings, "-"]
    return subprocess.run(command, input=code, text=True, capture_output=True, check=True).stdout
