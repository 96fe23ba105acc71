"""Layers without weights, RNN loops and their wrappers: they need no owner, only a new form."""

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.analysis.tf_api import added_entry
from tfmigrate_rl.analysis.tf_api.forms import Style
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sharing.arguments import arguments_of
from tfmigrate_rl.rules.sharing.construction import Construction, call_instead, rename
from tfmigrate_rl.rules.sharing.hoisting import Hoister
from tfmigrate_rl.rules.sharing.sites import Site
from tfmigrate_rl.rules.sharing.survey import Survey


def rewrite_layer(step: Step, survey: Survey, hoister: Hoister, site: Site) -> None:
    assert site.layer is not None
    arguments = arguments_of(survey, site)
    built = Construction(step, survey, site, arguments)
    if site.layer.class_name != "Dropout" or site.is_object:
        if survey.mentions(site.module, "float64", "float16", "double"):
            arguments.set("autocast", "False")
        hoister.inline(site, built, "")
        return
    editor, given = step.editor(site.module), arguments.constructor
    training = arguments.training.node if arguments.training else None
    always = is_constant(training, True) or (training is None and site.style is Style.SLIM)
    if not always and (training is None or is_constant(training, False, None)):
        step.note(site.module, site.node, "This dropout was never in training mode, so it is gone.")
        editor.replace(site.node, lambda _: editor.operand(site.args["inputs"]))
        return

    def change(call: EditableCall) -> None:
        tf = step.tf(site.module)
        node = given.get("rate") or given.get("dilation_rate") or given.get("keep_prob")
        rate = editor.operand(node.node) if node and node.node else "0.5"
        if site.style is Style.SLIM and node:
            rate = f"1 - {rate}" if always else f"(1 - {rate})"
        if training is not None and not always and survey.has_sessions(site.module):
            is_other = survey.mentions(site.module, "float64", "float16", "double")
            dtype = f"{editor.operand(site.args['inputs'])}.dtype" if is_other else f"{tf}.float32"
            rate = f"{rate} * {tf}.cast({editor.text(training)}, {dtype})"
        elif training is not None and not always:
            rate = f"{rate} if {editor.operand(training)} else 0.0"
        for name in [name for name in call.names if name != "inputs"]:
            call.pop(name, shift=True)
        call.function = f"{tf}.nn.dropout"
        call.rename("inputs", "x")
        call["rate"] = rate
        for name in ("noise_shape", "seed"):
            if name in given:
                call[name] = built.text(given[name])

    editor.edit_call(site.call, site.parameters, change)


def rewrite_helper(step: Step, site: Site) -> None:
    taken = (*(added_entry(site.support_name).parameters or site.parameters), "**")
    rename(step, site, lambda call: call.drop(*(name for name in call.names if name not in taken)))


def rewrite_loop(step: Step, site: Site, *, by_scope: bool) -> None:
    def change(call: EditableCall) -> None:
        call.drop("parallel_iterations", "swap_memory")
        if not site.support_name.endswith(("dynamic_rnn", "static_rnn")):  # it opens its scope
            return
        if by_scope:
            call.to_keyword("scope")
            call.prepend(call.function)
            call.function = step.support(site.module, "scoped_rnn")
        else:
            call.pop("scope")

    call_instead(step, site, site.support_name, change)
