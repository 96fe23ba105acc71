"""Places where a graph and eager code part ways, to be added to any task."""

from benchmarks.session_programs.writing import data
from benchmarks.session_programs.writing.draft import Draft, Learner, block, lines
from benchmarks.session_programs.writing.runs import feed_dict, session_run, show

SHARE = 0.05


def add_some(draft: Draft, learner: Learner) -> None:
    for name, add in {
        "a feed that draws": _feed_that_draws,
        "a variable that starts from another": _anchor,
        "tensors compared": _tensors_compared,
        "ops that never run": _ops_that_never_run,
        "equal seeds": _equal_seeds,
    }.items():
        if draft.chance(SHARE, f"weak: {name}"):
            add(draft, learner)
    if draft.chance(2 * SHARE, "a term added to the loss"):
        penalty = f"@loss += 0.05 * tf.reduce_mean(tf.square({learner.output}))"
        learner.instance.part.add("penalty", penalty)


def _feed_that_draws(draft: Draft, learner: Learner) -> None:
    feeds = dict(learner.feeds) or {"@x": "train_x", "@y": "train_y"}
    key, value = next(iter(feeds.items()))
    rng = data.generator(draft)
    noisy = f"{value} + 0.1 * {rng}.randn(*{value}.shape)"
    feeds[key] = f"{rng}.permutation({value})" if draft.has("task=rnn") else noisy
    run = session_run(draft, f"[@loss, {learner.output}]", feed_dict(feeds))
    results = ["noisy_loss", "noisy_output"]
    learner.instance.part.action(
        "perturbed", f"$noisy_loss, $noisy_output = {run}", results=results
    )
    draft.loop.append(draft.call(learner.instance, "perturbed"))
    draft.loop.append("print('perturbed', noisy_loss, noisy_output.mean())")


def _anchor(draft: Draft, learner: Learner) -> None:
    home = draft.home
    home.part.add(
        "extras",
        "first_kernel = tf.trainable_variables()[0]",
        "@anchor = tf.Variable(first_kernel.initialized_value(), trainable=False)",
        "@drift = tf.reduce_sum(tf.abs(first_kernel - @anchor))",
    )
    restart = draft.one_of("@anchor.initializer", "tf.variables_initializer([@anchor])")
    home.part.action("move_anchor", f"sess.run({restart})")
    home.part.action("measure_drift", "$drift_value = sess.run(@drift)", results=["drift_value"])
    draft.loop.append(block("if step == 1", draft.call(home, "move_anchor")))
    draft.after_loop += [draft.call(home, "measure_drift"), show(draft, "drift_value")]


def _tensors_compared(draft: Draft, learner: Learner) -> None:
    part = learner.instance.part
    if draft.chance(0.5):
        part.add(
            "extras",
            "first_layer = tf.trainable_variables()[:2]",
            "later_layers = [v for v in tf.trainable_variables() if v not in first_layer]",
            "@later_norm = tf.global_norm(later_layers)",
        )
        part.action("inspect", "print('norm of later layers', sess.run(@later_norm))")
    else:
        part.add("extras", f"@monitored = [@loss, {learner.output}]")
        run = session_run(draft, "tensor", feed_dict(learner.feeds))
        shown = f"print('loss' if tensor == @loss else 'output', np.mean({run}))"
        part.action("inspect", block("for tensor in @monitored", shown))
    draft.after_loop.append(draft.call(learner.instance, "inspect"))


def _ops_that_never_run(draft: Draft, learner: Learner) -> None:
    forgotten = draft.one_of(
        "tf.assert_greater(@loss, 100.0, message='loss is too low')",
        f"tf.Assert(tf.reduce_all({learner.output} > 100.0), [{learner.output}])",
        "tf.assign(tf.trainable_variables()[0], 0.5 * tf.trainable_variables()[0])",
    )
    learner.instance.part.add("loss", forgotten)


def _equal_seeds(draft: Draft, learner: Learner) -> None:
    draw = f"tf.{draft.one_of('random_normal', 'random_uniform')}([4], seed=7)"
    learner.instance.part.add("extras", f"@noise_a = {draw}", f"@noise_b = {draw}")
    body = lines(
        "first, twin = sess.run([@noise_a, @noise_b])",
        "print('twins agree', np.array_equal(first, twin))",
        "print('draws repeat', np.array_equal(first, sess.run(@noise_a)))",
    )
    learner.instance.part.action("check_noise", body)
    draft.after_loop.append(draft.call(learner.instance, "check_noise"))
