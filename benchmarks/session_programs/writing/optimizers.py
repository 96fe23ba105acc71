"""Train ops: the optimizer, its learning rate, and what is done to the gradients.

TF1 may update a weight while the backward pass still reads it, unless something waits for all the
gradients of an op. `compute_gradients` and a global norm do, and a bare `tf.gradients` does not.
"""

from benchmarks.session_programs.writing.draft import Draft, Instance, block, lines
from benchmarks.session_programs.writing.runs import evaluate, session_run, show

OPTIMIZERS = {
    "adam": "tf.train.AdamOptimizer({})",
    "tuned_adam": "tf.train.AdamOptimizer(learning_rate={}, beta1=0.5, epsilon=1e-5)",
    "rmsprop": "tf.train.RMSPropOptimizer({})",
    "tuned_rmsprop": "tf.train.RMSPropOptimizer({}, decay=0.95, momentum=0.5, epsilon=0.01)",
    "sgd": "tf.train.GradientDescentOptimizer({})",
    "momentum": "tf.train.MomentumOptimizer({}, 0.9)",
    "adagrad": "tf.train.AdagradOptimizer({})",
}


def optimizer(draft: Draft, rate: str = "") -> str:
    kind = draft.pick(
        "optimizer",
        adam=46,
        tuned_adam=9,
        rmsprop=13,
        tuned_rmsprop=6,
        sgd=15,
        momentum=8,
        adagrad=3,
    )
    rate = rate or draft.constant("LEARNING_RATE", 0.01, 0.02, 0.05)
    if not draft.chance(0.07, "weak: optimizer from a helper"):
        return OPTIMIZERS[kind].format(rate)
    if draft.chance(0.5):
        header = "def make_optimizer(rate)"
        return f"{draft.helper(block(header, 'return ' + OPTIMIZERS[kind].format('rate')))}({rate})"
    draft.helper("""
        def choose_optimizer(kind, rate):
            if kind == 'adam':
                return tf.train.AdamOptimizer(rate)
            if kind == 'rmsprop':
                return tf.train.RMSPropOptimizer(rate)
            return tf.train.GradientDescentOptimizer(rate)
    """)
    return f"choose_optimizer({draft.constant('OPTIMIZER', 'adam', 'rmsprop', 'sgd')}, {rate})"


def add_train_op(
    draft: Draft, instance: Instance, op: str, loss: str, variables: str = ""
) -> dict[str, str]:
    """Returns the feeds that the op needs beside those of the loss."""
    prefix = op.lstrip("@").removesuffix("train_op")
    rate, step, feeds = _schedule(draft, instance)
    made, setup = optimizer(draft, rate), ""
    form = draft.pick("gradients", minimize=60, each_clipped=17, global_norm=17, unchanged=6)
    if form in ("each_clipped", "unchanged") or draft.chance(0.4):
        made, setup = f"@{prefix}optimizer", f"@{prefix}optimizer = {made}"
    var_list = variables and f", var_list={variables}"
    if form == "minimize":
        gradients, update = "", f"{made}.minimize({loss}{step}{var_list})"
    elif form == "global_norm":
        gradients = lines(
            "" if variables else "tvars = tf.trainable_variables()",
            f"grads = tf.gradients({loss}, {variables or 'tvars'})",
            f"grads, _ = tf.clip_by_global_norm(grads, {draft.constant('MAX_NORM', 0.5, 1.0)})",
        )
        update = f"{made}.apply_gradients(zip(grads, {variables or 'tvars'}){step})"
    else:
        gradients = lines(
            f"grads_and_vars = {made}.compute_gradients({loss}{var_list})",
            _clip_each(draft) if form == "each_clipped" else "",
        )
        update = f"{made}.apply_gradients(grads_and_vars{step})"
    code = lines(setup, gradients, _with_update_ops(draft, op, update))
    if draft.chance(0.15):
        code = block(f"with tf.{draft.one_of('name', 'variable')}_scope('{prefix}train')", code)
    instance.part.add("training", code)
    return feeds


def _clip_each(draft: Draft) -> str:
    clipped = draft.one_of("tf.clip_by_norm(g, 0.3)", "tf.clip_by_value(g, -0.1, 0.1)")
    return draft.one_of(
        f"grads_and_vars = [({clipped}, v) for g, v in grads_and_vars if g is not None]",
        f"""
        for i, (g, var) in enumerate(grads_and_vars):
            if g is not None:
                grads_and_vars[i] = ({clipped}, var)
        """,
    )


def _with_update_ops(draft: Draft, op: str, update: str) -> str:
    if not draft.has("batch norm"):
        return f"{op} = {update}"
    listed = "update_ops = tf.get_collection(tf.GraphKeys.UPDATE_OPS)"
    match draft.pick("update ops", dependency=7, grouped=2, forgotten=1):
        case "dependency":
            return lines(
                listed, block("with tf.control_dependencies(update_ops)", f"{op} = {update}")
            )
        case "grouped":
            return lines(listed, f"{op} = tf.group({update}, *update_ops)")
    return f"{op} = {update}"


def _schedule(draft: Draft, instance: Instance) -> tuple[str, str, dict[str, str]]:
    """The rate, the `global_step` argument and the feeds. Only a program's first op has any."""
    if any(feature.startswith("rate=") for feature in draft.features):
        return "", "", {}
    part, base = instance.part, draft.constant("LEARNING_RATE", 0.01, 0.02, 0.05)
    kind = draft.pick("rate", constant=58, counted=14, scheduled=14, fed=8, assigned=6)
    if kind == "constant":
        return "", "", {}
    if kind == "fed":
        part.add("training", "@lr = tf.placeholder(tf.float32, [])")
        return "@lr", "", {"@lr": f"{base} / (1.0 + $step)"}
    if kind == "assigned":
        part.add("training", f"@lr = tf.Variable({base}, trainable=False)")
        if draft.chance(0.5):
            part.add("training", "@new_lr = tf.placeholder(tf.float32, [])")
            part.add("training", "@lr_update = tf.assign(@lr, @new_lr)")
            part.action("set_rate", session_run(draft, "@lr_update", "{@new_lr: $rate}"))
        else:
            part.action("set_rate", "sess.run(tf.assign(@lr, $rate))")
        draft.loop.append(draft.call(instance, "set_rate", rate=f"{base} * 0.8 ** step"))
        return "@lr", "", {}
    counter = draft.one_of(
        "tf.Variable(0, trainable=False, name='global_step')",
        "tf.Variable(0, trainable=False)",
        "tf.train.get_or_create_global_step()",
    )
    part.add("training", f"@global_step = {counter}")
    part.action("steps_done", f"$updates = {evaluate(draft, '@global_step')}", results=["updates"])
    draft.after_loop += [draft.call(instance, "steps_done"), show(draft, "updates")]
    if kind == "counted":
        return "", ", global_step=@global_step", {}
    schedule = draft.one_of(
        f"tf.train.exponential_decay({base}, @global_step, 2, 0.5, staircase=True)",
        f"tf.maximum(0.004, tf.train.exponential_decay({base}, @global_step, 3, 0.6))",
        f"tf.train.polynomial_decay({base}, @global_step, 4, 0.001)",
        f"tf.train.piecewise_constant(@global_step, [1, 3], [{base}, 0.005, 0.002])",
    )
    part.add("training", f"@lr = {schedule}")
    return "@lr", ", global_step=@global_step", {}
