"""Spells out a draft's marks."""

import re
from collections.abc import Callable, Mapping

from benchmarks.session_programs.writing.draft import Action, Draft, Part, block, lines

GRAPH_VALUE = re.compile(r"@(?:(\w+)/)?(\w+)")


def graph_values(code: str, own: Callable[[str], str], access: str) -> str:
    """`access` is the format of another instance's value."""
    return GRAPH_VALUE.sub(lambda m: access.format(m[1], m[2]) if m[1] else own(m[2]), code)


def used_outside(draft: Draft, part: Part) -> list[str]:
    """The part's values that its actions or other parts read, in the order of their making."""
    parts = [instance.part for instance in (*draft.instances, draft.top)]
    names = {instance.name for instance in draft.instances if instance.part is part}
    wanted = {
        name
        for each in parts
        for code in (*each.stages.values(), *(action.body for action in each.actions.values()))
        for owner, name in GRAPH_VALUE.findall(code)
        if owner in names
    }
    wanted.update(name for action in part.actions.values() for name in own_values(action.body))
    return [name for name in own_values(lines(*part.stages.values())) if name in wanted]


def own_values(code: str) -> list[str]:
    return list(dict.fromkeys(name for owner, name in GRAPH_VALUE.findall(code) if not owner))


def in_place(action: Action, names: Mapping[str, str]) -> str:
    return re.sub(r"\$(\w+)", lambda m: names.get(m[1], m[1]), action.body)


def as_function(name: str, first_parameters: list[str], action: Action) -> str:
    results, body = ", ".join(action.results), in_place(action, {})
    earlier, _, last = body.rpartition("\n")
    if results and last.startswith(f"{results} = "):
        body = lines(earlier, f"return {last.removeprefix(f'{results} = ')}")
    elif results:
        body = lines(body, f"return {results}")
    return block(f"def {name}({', '.join([*first_parameters, *action.parameters])})", body)


def as_call(
    function: str, first_arguments: list[str], action: Action, names: Mapping[str, str]
) -> str:
    arguments = [*first_arguments, *(names.get(name, name) for name in action.parameters)]
    results = ", ".join(names.get(name, name) for name in action.results)
    return f"{results}{' = ' * bool(results)}{function}({', '.join(arguments)})"
