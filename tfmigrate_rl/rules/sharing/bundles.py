"""Layers that one function hoists together become the attributes of one cached object."""

import ast
from collections import defaultdict

from tfmigrate_rl.rules.sharing.agreement import Agreement
from tfmigrate_rl.rules.sharing.expressions import is_conditional
from tfmigrate_rl.rules.sharing.homes import Home, Weights
from tfmigrate_rl.rules.sharing.survey import Survey


def bundles(survey: Survey, hoisted: list[Weights]) -> list[list[Weights]]:
    """Those of one function under one outermost scope, where it has several."""
    found: dict[tuple[ast.AST | None, str], list[Weights]] = defaultdict(list)
    for weights in hoisted:
        if weights.host and _can_be_built_early(survey, weights):
            found[weights.host.function, weights.place.path.partition("/")[0]].append(weights)
    return [each for each in found.values() if len(each) > 1]


def common_scope(bundle: list[Weights]) -> str:
    scopes = zip(*(each.place.path.split("/")[:-1] for each in bundle), strict=False)
    shared = []
    for names in scopes:
        if len(set(names)) > 1:
            break
        shared.append(names[0])
    return "/".join(shared)


def _can_be_built_early(survey: Survey, weights: Weights) -> bool:
    """Whether it may be constructed with the first of its bundle, before its own first use."""
    host = weights.host
    if weights.home is not Home.GETTER or weights.parameters or weights.renewals or not host:
        return False
    if survey.has_sessions(host.module):
        return False  # the lifter knows the layers of a graph by their cached functions
    if host.layer is None or weights.place.fresh or is_conditional(host.module, host.node):
        return False
    agreement = Agreement(survey, weights.arguments)
    return not any(map(agreement.has_effects, weights.sites))
