"""Several traced functions as one step, for fetches and feeds that are chosen at run time."""

from __future__ import annotations

import re
from typing import Any

import tensorflow as tf

from tfmigrate_rl.runtime.parts.tracing import _cast, _Traced, to_numpy

_WRITES = re.compile(r"Assign\w*VariableOp|Resource\w*(Apply|Scatter|Assign)\w*")


def run_together(fetches: Any, inputs: dict[Any, Any] | None = None) -> Any:
    """Call each function in `fetches`, with what they share computed once and before any update.

    A key of `inputs` is the name of a parameter, or a function whose result the value replaces.
    """
    inputs, parts = inputs or {}, tf.nest.flatten(fetches)
    functions = [*dict.fromkeys(x for x in parts if isinstance(x, _Traced))]
    replaced = [key for key in inputs if isinstance(key, _Traced)]
    results = {}
    if functions:
        known = vars(functions[0]).setdefault("joined", {})
        if (key := (*functions, None, *replaced)) not in known:
            known[key] = _joined(functions, replaced)
        step, sources = known[key]
        results = dict(zip(functions, step(*map(inputs.get, sources)), strict=True))
    values = [results[x] if isinstance(x, _Traced) else to_numpy(x) for x in parts]
    return tf.nest.pack_sequence_as(fetches, values)


def _joined(functions: list[Any], replaced: list[Any]) -> tuple[Any, list[Any]]:
    """One function for them all, and the key in `inputs` of each of its parameters."""
    specs = {f"x{id(x)}": (k, x) for f in functions + replaced for k, x in f.input_spec.items()}
    specs |= {f"x{id(f)}": (f, f) for f in replaced}

    def step(**given: Any) -> list[Any]:
        args = {f: {k: given[f"x{id(x)}"] for k, x in f.input_spec.items()} for f in functions}
        for f in functions:
            cast = {k: x for k, spec in f.input_spec.items() if (x := _cast(spec, args[f][k]))}
            f._inlined(cast, [], _before_writes)
        results = {f: f(**args[f]) for f in sorted(functions, key=_trains)}
        return [results[f] for f in functions]

    named = {name: spec for name, (_, spec) in specs.items()}
    return _Traced(step, (), named), [key for key, _ in specs.values()]


def _trains(function: Any) -> bool:
    return any("Apply" in op.type for op in function._graph.get_operations())


def _before_writes(graph: Any) -> Any:
    """The ops of a graph that neither change a variable nor wait for one that does."""
    early, late = type(graph)(versions=graph.versions), set[str]()
    for node in graph.node:
        sources = {x.lstrip("^").partition(":")[0] for x in node.input}
        if _WRITES.fullmatch(node.op) or sources & late:
            late.add(node.name)
        else:
            early.node.append(node)
            early.node[-1].attr.pop("_class", None)  # it may name a late one
    return early
