"""What any task may gain: averaged weights, and phases after the training loop."""

from benchmarks.session_programs.writing.draft import Draft, Learner, block, lines
from benchmarks.session_programs.writing.optimizers import optimizer
from benchmarks.session_programs.writing.runs import feed_dict, run_op, session_run, show


def add_moving_average(draft: Draft) -> None:
    home = draft.home
    home.part.add(
        "extras",
        "@tracked = tf.trainable_variables()",
        f"@ema = tf.train.ExponentialMovingAverage({draft.one_of('0.8', 'decay=0.6')})",
        "@ema_op = @ema.apply(@tracked)",
    )
    home.part.action("update_averages", run_op(draft, "@ema_op"))
    draft.loop.append(draft.call(home, "update_averages"))
    if draft.chance(0.5):
        home.part.add("extras", "@use_averages = [v.assign(@ema.average(v)) for v in @tracked]")
        home.part.action("swap_in_averages", "sess.run(@use_averages)")
        draft.after_loop.append(draft.call(home, "swap_in_averages"))
    else:
        home.part.add("extras", "@averages = [@ema.average(v) for v in @tracked]")
        home.part.action("averaged", "$smoothed = sess.run(@averages)", results=["smoothed"])
        shown = "print('averages', *[np.abs(each).mean() for each in smoothed])"
        draft.after_loop += [draft.call(home, "averaged"), shown]


def add_weight_report(draft: Draft) -> None:
    home = draft.home
    if draft.chance(0.5):
        home.part.add("extras", "@all_params = tf.trainable_variables()")
        body = "$arrays = sess.run(@all_params)"
    else:
        home.part.add("extras", "@by_index = dict(enumerate(tf.trainable_variables()))")
        body = "$arrays = [value for _, value in sorted(sess.run(@by_index).items())]"
    home.part.action("get_weights", body, results=["arrays"])
    shown = block("for array in arrays", "print(array.shape, np.abs(array).mean())")
    draft.after_loop += [draft.call(home, "get_weights"), shown]


def add_late_phase(draft: Draft, learner: Learner) -> None:
    """Builds more graph once the session has run."""
    instance, feed = learner.instance, feed_dict(learner.feeds)
    if draft.pick("late phase", metric=1, fine_tuning=1) == "metric":
        run = session_run(draft, f"tf.reduce_mean(tf.abs({learner.output}))", feed)
        instance.part.action("magnitude", f"$size_value = {run}", results=["size_value"])
        draft.after_loop += [draft.call(instance, "magnitude"), show(draft, "size_value")]
        return
    body = lines(
        f"tuner = {optimizer(draft, '0.005')}",
        "tune_op = tuner.minimize(@loss)",
        "sess.run(tf.variables_initializer(tuner.variables()))",
        block("for _ in range(2)", session_run(draft, "tune_op", feed)),
        f"$tuned_loss = {session_run(draft, '@loss', feed)}",
    )
    instance.part.action("fine_tune", body, results=["tuned_loss"])
    draft.after_loop += [draft.call(instance, "fine_tune"), show(draft, "tuned_loss")]
