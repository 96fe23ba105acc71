"""A Saver, and what is restored with it."""

from benchmarks.session_programs.writing.draft import Draft, Learner, block, lines


def add_saver(draft: Draft, learner: Learner) -> None:
    home = draft.home
    arguments = draft.one_of("", "", "", "max_to_keep=2", "tf.global_variables()")
    home.part.add("extras", f"@saver = tf.train.Saver({arguments})")
    numbered = draft.chance(0.5)
    step = ", global_step=$step" * numbered
    home.part.action("save", f"@saver.save(sess, './model.ckpt'{step})")
    restore = draft.one_of(
        "@saver.restore(sess, tf.train.latest_checkpoint('.'))",
        lines(
            "ckpt = tf.train.get_checkpoint_state('.')",
            block(
                "if ckpt and ckpt.model_checkpoint_path",
                "@saver.restore(sess, ckpt.model_checkpoint_path)",
            ),
        ),
        *["@saver.restore(sess, './model.ckpt')"] * (0 if numbered else 2),
    )
    draft.loop.append(block("if step % 3 == 1", draft.call(home, "save")))
    use = draft.pick("restore", never=25, same_session=35, new_session=30, rolled_back=10)
    if use == "never":
        return
    home.part.action("load", restore)
    load = draft.call(home, "load")
    if use == "rolled_back":
        draft.loop.append(block("if step == 2", load))
    else:
        phase = draft.after_loop if use == "same_session" else draft.second_session
        phase += [load, learner.evaluation]
