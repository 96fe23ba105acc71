"""Variables that TF1 found by scope and name become objects with an owner.

TF2 has no store of variables by name: under it `get_variable` makes a new variable on each call,
and Keras layers have ignored `reuse` since TF 1.9. Each set of weights gets the plainest owner
that is provably right: an attribute, a cached function, or a table keyed by the old path.

```python
with tf.variable_scope("shared", reuse=tf.AUTO_REUSE):
    hidden = tf.layers.dense(inputs, 64, name="fc1")
```

becomes

```python
@functools.cache
def shared_fc1():
    return tf.keras.layers.Dense(64, name="shared_fc1")

hidden = shared_fc1()(inputs)
```
"""

import dataclasses
import functools
from collections.abc import Collection
from pathlib import Path

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.tf_api.forms import Style
from tfmigrate_rl.model.findings import Note
from tfmigrate_rl.rules.rule import Rule, Step
from tfmigrate_rl.rules.sharing import refusals, stateless
from tfmigrate_rl.rules.sharing.arguments import arguments_of
from tfmigrate_rl.rules.sharing.bundles import bundles
from tfmigrate_rl.rules.sharing.constant_paths import NeedsTable
from tfmigrate_rl.rules.sharing.construction import Construction
from tfmigrate_rl.rules.sharing.families import Family, find_families, spread_refusals
from tfmigrate_rl.rules.sharing.hoisting import Hoister
from tfmigrate_rl.rules.sharing.homes import Homes, Weights
from tfmigrate_rl.rules.sharing.in_graphs import fit_to_graphs
from tfmigrate_rl.rules.sharing.lifetimes import Lifetimes
from tfmigrate_rl.rules.sharing.own_tables import OwnTables, refuse_busy_graphs
from tfmigrate_rl.rules.sharing.resets import effective_resets, rewrite_reset
from tfmigrate_rl.rules.sharing.sites import Kind, Site
from tfmigrate_rl.rules.sharing.survey import Survey, survey
from tfmigrate_rl.rules.sharing.table_writer import TableWriter
from tfmigrate_rl.rules.sharing.unscoping import remove_scopes, remove_switches, respell_constants
from tfmigrate_rl.rules.sharing.variable_paths import VariablePaths


def for_graph_programs(paths: Collection[Path]) -> Rule:
    """The rule for these files alone, which go on running in a session."""
    return dataclasses.replace(RULE, run=functools.partial(_run, in_graphs=paths))


def _run(step: Step, in_graphs: Collection[Path] = ()) -> None:
    found = survey(step.project)
    if found is None:
        return
    paths, lifetimes = VariablePaths(found), Lifetimes(found)
    gathered = find_families(found, paths, lifetimes, may_assume=step.target.may_assume)
    families = [each for each in gathered if each.has_tf1]
    if in_graphs:
        families = fit_to_graphs(found, families, in_graphs)
    resets = effective_resets(found, lifetimes)
    plain = _choose_homes(found, Homes(found, paths, lifetimes, resets), families)
    spread_refusals(found, families)

    hoister = Hoister(step, found)
    for family in families:
        _report(step, family)
    migrated = [family for family in families if family.cause is None]
    hoisted = [weights for family in migrated for weights in plain.get(family, ())]
    order = {site: index for index, site in enumerate(found.sites)}
    hoisted.sort(key=lambda each: order[each.sites[0]])
    for bundle in bundles(found, hoisted):
        hoister.bundle(bundle)
    for weights in hoisted:
        hoister.hoist(weights)
    for family in migrated:
        _rewrite(step, found, hoister, family)
    remove_scopes(step, found, [s for f in migrated if not f.needs_table for s in f.sites])
    OwnTables(found, paths, lifetimes).give_tables(step, [f for f in migrated if f.needs_table])
    hoister.finish()
    modules = [
        m for m in step.project if step.project.editable(m) and m.path in (in_graphs or [m.path])
    ]
    for site in found.of_kind(Kind.RESET):
        if site.module in modules:
            getters = hoister.getters if site in resets else None
            rewrite_reset(step, found, site, families, getters, stays=bool(in_graphs))
    if families or not in_graphs:
        _respell_constants(step, found, families, modules)


def _choose_homes(
    found: Survey, homes: Homes, families: list[Family]
) -> dict[Family, list[Weights]]:
    plain = {}
    for family in families:
        if not family.needs_table and not any(site.blocker for site in family.sites):
            try:
                plain[family] = homes.of(family)
            except NeedsTable:
                family.needs_table = True
        if family.needs_table:
            refuse_busy_graphs(found, family)
    return plain


def _rewrite(step: Step, found: Survey, hoister: Hoister, family: Family) -> None:
    step.tie(*(site.module for site in family.sites if step.project.editable(site.module)))
    writer = TableWriter(step, found, family)
    for site in family.sites:
        if site.kind is Kind.CELL_HELPER:
            stateless.rewrite_helper(step, site)
        elif site.kind is Kind.RNN:
            stateless.rewrite_loop(step, site, by_scope=family.needs_table)
        elif site in family.standalone:
            hoister.inline(site, Construction(step, found, site, arguments_of(found, site)), "")
        elif site.kind is Kind.STATELESS and not _needs_adapter(found, family, site):
            if site.is_called:
                stateless.rewrite_layer(step, found, hoister, site)
        elif family.needs_table or site.kind is Kind.STATELESS:
            writer.rewrite(site)
        else:
            remove_switches(step, found.uses.switches.get(site, ()))


def _needs_adapter(found: Survey, family: Family, site: Site) -> bool:
    is_among_slim = family.needs_table and site.style is Style.SLIM
    try:
        if not site.is_called:
            return is_among_slim
        return not arguments_of(found, site) or (is_among_slim and family.has_defaults)
    except NeedsTable:
        return True


def _report(step: Step, family: Family) -> None:
    cause = family.cause
    doubted = {x: site for site in reversed(family.sites) for x in site.assumed_harmless}
    for library, site in sorted(doubted.items()) if cause is None else ():
        assumption = f"This assumes that `{library}` creates no variables under the scope"
        message = f"{assumption}, so it is written only once verified."
        step.notes.append(
            Note(site.module.path, site.module.line_on_disk(site.node), message, library)
        )
    for site in family.sites:
        if site.blocker:
            step.decline(site.module, site.node, *site.blocker)
        elif not site.is_tf1 and site not in family.shared:
            continue
        elif cause is None:
            step.fixed(site.module, site.node, _description(site))
        else:
            where = f"{cause.module.path.name}:{cause.module.line_on_disk(cause.node)}"
            message = f"{_description(site)}, and is tied to {where}"
            step.decline(site.module, site.node, refusals.TIED, message, (cause.module, cause.node))


def _description(site: Site) -> str:
    if site.style is Style.KERAS:
        return "this Keras layer ignores the `reuse` of its scope"
    if site.is_creator:
        return f"tf.{site.api} finds its variables by name"
    return f"tf.{site.api} is TF1's"


def _respell_constants(
    step: Step, found: Survey, families: list[Family], modules: list[Module]
) -> None:
    declined = {site.module for family in families if family.cause for site in family.sites}
    collections = any("collections" in site.args for site in found.of_kind(Kind.VARIABLE))
    for module in modules:
        if not any(found.programs.can_meet(module, other) for other in declined):
            respell_constants(step, module, collections=collections)


RULE = Rule("TFM101", "variable-sharing", __doc__, refusals.ALL, _run)
