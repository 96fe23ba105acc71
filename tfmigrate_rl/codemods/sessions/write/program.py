"""All the edits for one plan."""

import ast

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.codemods.rule import Step
from tfmigrate_rl.codemods.sessions import catalogue, extent, refusals
from tfmigrate_rl.codemods.sessions.flow.values import Kind, things
from tfmigrate_rl.codemods.sessions.needs import lists_all_variables
from tfmigrate_rl.codemods.sessions.plan.program import Program
from tfmigrate_rl.codemods.sessions.plan.resets import resetting_runs
from tfmigrate_rl.codemods.sessions.plan.sheets import refs_in
from tfmigrate_rl.codemods.sessions.refusals import Declined
from tfmigrate_rl.codemods.sessions.write import removal
from tfmigrate_rl.codemods.sessions.write.definitions import Definitions
from tfmigrate_rl.codemods.sessions.write.keys import write_keys
from tfmigrate_rl.codemods.sessions.write.layouts import Layout
from tfmigrate_rl.codemods.sessions.write.names import Names
from tfmigrate_rl.codemods.sessions.write.respelling import Respeller, changes
from tfmigrate_rl.codemods.sessions.write.sites import Sites, needs_keywords


def write(step: Step, program: Program) -> None:
    resets = set[ast.Call]().union(*map(resetting_runs, program.traces))
    for site in (site for sites in program.sites.values() for site in sites):
        for piece in site.pieces if needs_keywords(site.run) else ():
            if piece.request:
                piece.request.final.keywords = True
    names = Names(program)
    layouts = {
        function: Layout(sheet, function, names, program.uses)
        for sheet, functions in program.functions.items()
        for function in functions
    }
    inside = {node for layout in layouts.values() for node in layout.nodes}
    _write_mentions(step, program, names, inside)
    gone = _respell(step, program, resets)
    sites = Sites(step, program, names, layouts, resets)
    for found in program.sites.values():
        sites.write(found)
    write_keys(step, program, sites.consumed)
    removal.remove(step, gone, set(program.sites))
    for sheet in program.functions:
        Definitions(step, program, sheet, names, layouts).write()


def _write_mentions(step: Step, program: Program, names: Names, inside: set[ast.AST]) -> None:
    """Plain Python that passed a tensor around now passes its function."""
    done = set(inside)
    for frame in (frame for sheet in program.sheets for frame in sheet.frames):
        for work in frame.works.values():
            for node in work.mentions.keys() - done:
                done.add(node)
                if node in program.peeks:
                    step.editor(frame.module).replace(node, f"{names.handle(node)}.output_spec")
                elif node in names.handles and not work.is_graph:
                    step.editor(frame.module).replace(node, names.handles[node])


def _respell(step: Step, program: Program, resets: set[ast.Call]) -> dict[ast.expr, Module]:
    """Returns the expressions that have no use any more."""
    traces, project = program.traces, step.project
    modules = {module for trace in traces for module in trace.executed.values()}
    has_table = any("scoped_variables" in module.identifiers for module in modules)
    is_listed = lists_all_variables(step.original)
    spellers: dict[Module, Respeller] = {}

    def speller(module: Module) -> Respeller:
        lists_state = (is_listed and _needs_state(step, program, resets)) or _reads_state(
            step, modules
        )
        if module not in spellers:
            spellers[module] = Respeller(step, module, lists_state=lists_state, has_table=has_table)
        return spellers[module]

    hows = {node: each for trace in traces for node, each in trace.respellings.items()}
    for module, node, name in dict.fromkeys(
        x for t in traces for x in extent.references(project, t)
    ):
        if name in catalogue.SWITCHES and isinstance(module.statement(node), ast.Expr):
            step.editor(module).remove(module.statement(node))
            step.editor(module).close_gap(module.statement(node))
        elif changes(name) or name == "get_collection":
            speller(module).name(node, name, hows.get(module.parent(node), (None, None))[1])  # type: ignore[arg-type]
        else:
            continue
        step.fixed(module, node, f"tf.{name} belongs to the session")
    passed = _passed_optimizers(program)
    for node, (module, how) in hows.items():
        speller(module).method(node, how)
        if how == "tensor_settings" and module.statement(node) in passed:
            step.editor(module).replace(
                node, lambda text, m=module: f"{step.support(m, 'with_settings')}({text})"
            )  # type: ignore[misc]
    gone = {node: module for trace in traces for node, module in trace.gone.items()}
    kept = {
        origin
        for call in resets
        for site in program.sites[call]
        for fetch in site.run.fetches
        for thing in things(fetch.value, Kind.INITIALIZER)
        for origin in thing.origins
    }
    for module, node in (x for t in traces for x in t.unlisted):
        if _needs_state(step, program, resets):
            message = "this variable is saved or reset with the others, and cannot be listed"
            raise Declined(module, node, refusals.SHARED_STATE, message)
    for module, node in kept:
        if not is_listed:
            message = "it resets the variables, and not all of them can be listed"
            raise Declined(module, node, refusals.SHARED_STATE, message)
        speller(module).initializer(node)
    for module, node in dict.fromkeys(x for t in traces for x in t.redrawn) if kept else ():
        _redraw(step, module, node)
    fetched = {x for sites in program.sites.values() for x in ast.walk(sites[0].run.node)}
    for trace in traces:
        for node, (module, thing) in trace.initializers.items():
            if kept.isdisjoint(thing.origins) and node not in fetched:
                gone[node] = module
            elif (
                isinstance(node, ast.Call)
                and len(thing.origins) == 1
                and thing.origins[0][1] is not node
            ):
                if project.tf_call(module, node) == "group":
                    origin = thing.origins[0][1]
                    step.editor(module).replace(
                        node, lambda _, m=module, o=origin: step.editor(m).text(o)
                    )  # type: ignore[misc]
    return gone


def _needs_state(step: Step, program: Program, resets: set[ast.Call]) -> bool:
    """Whether something saves or resets the optimizers' variables."""
    names = (name for t in program.traces for _, _, name in extent.references(step.project, t))
    return bool(resets) or "train.Saver" in names


def _reads_state(step: Step, modules: set[Module]) -> bool:
    """Whether something lists all variables, which in TF1 included the optimizers'."""
    return any(
        ast.unparse(call.func) == "scoped_variables" and not call.args and not call.keywords
        for module in modules
        for call in module.nodes(ast.Call)
    )


def _passed_optimizers(program: Program) -> set[ast.stmt | None]:
    functions = (each for found in program.functions.values() for each in found)
    return {ref.statement for function in functions for ref in refs_in(function.result)}


def _redraw(step: Step, module: Module, call: ast.AST) -> None:
    """A reset draws a random start afresh."""
    assert isinstance(call, ast.Call)
    keywords = {each.arg: each.value for each in call.keywords}
    is_named = ast.unparse(call.func).endswith("scoped_variable")
    start = keywords.get("initializer" if is_named else "initial_value") or (
        None if is_named else call.args[0]
    )
    if start is None or not any(isinstance(each, ast.Call) for each in ast.walk(start)):
        message = "a reset would have to draw this start again; write it in the call"
        raise Declined(module, call, refusals.SHARED_STATE, message)
    step.editor(module).replace(start, lambda text: f"lambda: {text}")
