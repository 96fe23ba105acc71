"""A3C's plan without threads: a worker's gradients train a global network, which it then copies."""

from benchmarks.session_programs.writing import data
from benchmarks.session_programs.writing.copies import add_copy
from benchmarks.session_programs.writing.draft import Draft, Learner, Part
from benchmarks.session_programs.writing.networks import Network, placeholder
from benchmarks.session_programs.writing.optimizers import optimizer
from benchmarks.session_programs.writing.runs import fetch, show
from benchmarks.session_programs.writing.steps import prediction
from benchmarks.session_programs.writing.tasks.supervised import regression_loss


def write(draft: Draft) -> Learner:
    width = draft.constant("STATE_DIM", 3, 4)
    part, top = Part("ValueNetwork", ["scope"]), draft.top
    master = draft.instance("master", part, "'global'")
    worker = draft.instance("worker", part, "'worker_0'")
    part.add(
        "inputs",
        placeholder(draft, "obs", "None", width),
        placeholder(draft, "v_target", "None", "1"),
    )
    network = Network(draft, part, "value_net", {"state": width}, {"out": ("1", "")})
    network.build(["@v"], ["@obs"], "scope", listed_as="@params")
    part.add("loss", f"@loss = {regression_loss(draft, '@v_target', '@v')}")
    top.part.add(
        "training",
        "grads = tf.gradients(@worker/loss, @worker/params)",
        "grads, @grad_norm = tf.clip_by_global_norm(grads, 2.0)",
        f"@push_op = {optimizer(draft)}.apply_gradients(zip(grads, @master/params))",
    )
    fetches = {"$loss_value": "@worker/loss", "$norm_value": "@grad_norm"}
    body = fetch(
        draft, fetches, {"@worker/obs": "$states", "@worker/v_target": "$returns"}, "@push_op"
    )
    top.part.action("push", body, results=["loss_value", "norm_value"])
    draft.loop += [
        data.batch(draft, states=f"rng.randn(size, {width})", returns="np.cos(states[:, :1])"),
        draft.call(top, "push"),
        show(draft, "loss_value", "norm_value"),
        add_copy(draft, top, "pull", "@worker/params", "@master/params"),
    ]
    evaluation = prediction(draft, master, "@v", {"@obs": "$inputs"}, width)
    return Learner(worker, "@v", {"@obs": "$states", "@v_target": "$returns"}, evaluation)
