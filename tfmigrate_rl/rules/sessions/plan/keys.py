"""Which feeds become arguments. In a dict that stays, each key becomes its parameter's name."""

import ast
from collections import defaultdict

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.description import Place, Uses
from tfmigrate_rl.rules.sessions.flow.containers import many_inputs
from tfmigrate_rl.rules.sessions.flow.records import Run, Trace
from tfmigrate_rl.rules.sessions.flow.values import Map, Tensor
from tfmigrate_rl.rules.sessions.naming import base_name
from tfmigrate_rl.rules.sessions.plan.runs import PlannedRun
from tfmigrate_rl.rules.sessions.plan.scopes import Scopes


def spelled_feeds(run: Run) -> dict[Tensor, ast.expr] | None:
    """The feeds that the run itself lists, unless they have to stay a dict."""
    if not isinstance(run.feed_node, ast.Dict):
        return None if run.feed_node else {}
    keys = {node: many_inputs(key) or key for node, key in run.keys.items()}
    pairs = zip(run.feed_node.keys, run.feed_node.values, strict=True)
    found = {keys[key]: value for key, value in pairs if key}
    fed = [key for feed in run.feeds if isinstance(feed, Map) for key, _ in feed.entries]
    plain = {key: x for key, x in found.items() if isinstance(key, Tensor) and fed.count(key) < 2}
    return plain if len(plain) == len(found) else None


def has_dict(run: Run) -> bool:
    return spelled_feeds(run) is None or None in getattr(run.feed_node, "keys", ())


def name_keys(
    traces: list[Trace], scopes: Scopes, uses: Uses, planned: dict[ast.Call, list[PlannedRun]]
) -> dict[Place, str]:
    runs = (cases[0].run for cases in planned.values() if not cases[0].is_joint)
    arguments = {key for run in runs if spelled_feeds(run) is not None for key in run.keys}
    keys: dict[ast.expr, tuple[Module, set[str]]] = {}
    listed: dict[ast.AST, set[Place]] = defaultdict(set)
    for trace in traces:
        for variable, lists in trace.listed.items():
            listed[variable] |= lists
        for node, (module, names) in trace.keys.items():
            if node not in arguments:
                keys.setdefault(node, (module, set()))[1].update(names)
    found: dict[Place, str] = {}
    for node, (module, names) in keys.items():
        bindings = module.bindings(node) if isinstance(node, ast.Name) else []
        reaching = [each for each in bindings if node in uses.get(each, ())]
        sources = set[Place]().union(*(listed[each] for each in (node, *reaching)))
        if sources and (len(names) != 1 or not reaching):
            for source in sources:
                found |= _name_list(scopes, *source)
        elif len(names) == 1 and "" not in names:
            found[module, node] = min(names)
        else:
            message = f"the key `{ast.unparse(node)}` is one placeholder or another"
            raise Declined(module, node, refusals.UNKNOWN_FEED, message)
    return found


def _name_list(scopes: Scopes, module: Module, literal: ast.AST) -> dict[Place, str]:
    """A list of placeholders that is there to be zipped with their values."""
    names: dict[Place, str] = {}
    for execution in scopes.executions():
        for node, value in execution.reads.mentions.items():
            if module.parent(node) is literal and not execution.is_graph:
                target = getattr(value, "target", node)
                names[module, node] = getattr(value, "name", "") or base_name(target)
            elif execution.is_graph and getattr(value, "literal", None) == (module, literal):
                message = "this list of placeholders gives both keys and inputs"
                raise Declined(execution.frame.module, node, refusals.UNKNOWN_FEED, message)
    if not isinstance(literal, ast.List | ast.Tuple) or len(names) != len(literal.elts):
        raise Declined(module, literal, refusals.UNKNOWN_FEED, "not all of this list can be seen")
    return names
