"""The actions that nearly every model has: a training step, and a prediction."""

from collections.abc import Mapping

from benchmarks.session_programs.writing.draft import Draft, Instance, block, lines
from benchmarks.session_programs.writing.optimizers import add_train_op
from benchmarks.session_programs.writing.runs import (
    Feeds,
    feed_dict,
    fetch,
    prepare_feed,
    run_op,
    session_run,
    show,
)


def training_step(
    draft: Draft,
    instance: Instance,
    loss: str,
    feeds: Feeds,
    *,
    prefix: str = "",
    variables: str = "",
    watched: str = "",
) -> str:
    """Adds a train op and an action that runs it, and returns the loop's statements for it.

    `watched` is a second scalar, computed from nothing but what the gradients wait for.
    """
    part, op = instance.part, f"@{prefix}train_op"
    name = f"update_{prefix[:-1]}" if prefix else draft.one_of("learn", "train", "update", "fit")
    objective = _with_decay(draft, instance, loss, variables)
    feeds = {**feeds, **add_train_op(draft, instance, op, objective, variables)}
    tensors = [loss, watched] if watched and draft.chance(0.6) else [loss]
    fetches = {f"${tensor[1:]}_value": tensor for tensor in tensors}
    results = [result[1:] for result in fetches]
    form = draft.pick("step", fetching=56, silent=12, summaries=16, conditional=9, changing=7)
    if form == "summaries" and not draft.has("summaries"):
        part.action(name, _with_summaries(draft, instance, fetches, feeds, op), results=results)
    elif form == "silent":
        setup, feed = prepare_feed(draft, feeds)
        part.action(name, setup, run_op(draft, op, feed))
        return draft.call(instance, name)
    elif form in ("conditional", "changing"):
        write = _conditional if form == "conditional" else _changing
        body = write(draft, instance, op, tensors, feed_dict(feeds))
        part.action(name, body, results=["report"])
        return lines(draft.call(instance, name), "print('step', step, *report)")
    else:
        part.action(name, fetch(draft, fetches, feeds, op), results=results)
    return lines(draft.call(instance, name), show(draft, *results))


def prediction(draft: Draft, instance: Instance, tensor: str, feeds: Feeds, width: str) -> str:
    """Adds an action that evaluates `tensor` on `$inputs`, and returns statements that print it."""
    name, result = f"predict_{tensor[1:]}", f"{tensor[1:]}_value"
    instance.part.action(name, fetch(draft, {f"${result}": tensor}, feeds), results=[result])
    draft.helper(f"test_inputs = np.linspace(-1.0, 1.0, 3 * {width}).reshape(3, {width})")
    return lines(
        draft.call(instance, name, inputs="test_inputs"), f"print('{tensor[1:]}', {result})"
    )


def _with_decay(draft: Draft, instance: Instance, loss: str, variables: str) -> str:
    """The sum is never fetched: its value would race with the update of the weights."""
    if not (variables or draft.has("task=supervised")) or not draft.chance(0.15, "weight decay"):
        return loss
    terms = f"[tf.nn.l2_loss(v) for v in {variables or 'tf.trainable_variables()'}]"
    instance.part.add("training", f"{loss}_with_decay = {loss} + 0.01 * tf.add_n({terms})")
    return f"{loss}_with_decay"


def _with_summaries(
    draft: Draft, instance: Instance, fetches: Mapping[str, str], feeds: Feeds, op: str
) -> str:
    draft.features.add("summaries")
    part = instance.part
    scalars = [f"tf.summary.scalar('{tensor[1:]}', {tensor})" for tensor in fetches.values()]
    if draft.chance(0.6):
        part.add("extras", *scalars, "@merged = tf.summary.merge_all()")
    else:
        part.add("extras", f"@merged = tf.summary.merge([{', '.join(scalars)}])")
    graph = draft.one_of("", ", tf.get_default_graph()")
    part.add("extras", f"@writer = tf.summary.FileWriter('logs'{graph})")
    part.action("close_log", "@writer.close()")
    draft.after_loop.append(draft.call(instance, "close_log"))
    write = "@writer.add_summary(summary, $step)"
    return lines(
        fetch(draft, {**fetches, "summary": "@merged"}, feeds, op),
        block("if $step % 2 == 0", write) if draft.chance(0.3) else write,
    )


def _conditional(draft: Draft, instance: Instance, op: str, tensors: list[str], feed: str) -> str:
    listed = ", ".join(tensors)
    if draft.chance(0.5):
        return lines(
            f"feed = {feed or '{}'}",
            block(
                "if $step % 2 == 0",
                f"$report = {session_run(draft, f'[{op}, {listed}]', 'feed')}[1:]",
            ),
            block("else", session_run(draft, op, "feed"), "$report = []"),
        )
    return lines(
        f"fetches = [{op}]",
        block("if $step % 2 == 0", f"fetches += [{listed}]"),
        f"$report = {session_run(draft, 'fetches', feed)}[1:]",
    )


def _changing(draft: Draft, instance: Instance, op: str, tensors: list[str], feed: str) -> str:
    """Fetches that are kept between runs, and gain or lose the train op on the way."""
    draft.features.add("weak: fetches that change")
    kept = op.replace("train_op", "fetches")
    if draft.chance(0.5):
        instance.part.add("extras", f"{kept} = [{', '.join(tensors)}]")
        return lines(
            block("if $step == 1", f"{kept}.append({op})"),
            f"$report = {session_run(draft, kept, feed)}[:{len(tensors)}]",
        )
    instance.part.add("extras", f"{kept} = {{'loss': {tensors[0]}, 'train': {op}}}")
    return lines(
        block("if $step == 2", draft.one_of(f"del {kept}['train']", f"{kept}.pop('train')")),
        f"$report = [{session_run(draft, kept, feed)}['loss']]",
    )
