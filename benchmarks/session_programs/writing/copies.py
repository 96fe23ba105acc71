"""Ops that move one network's variables to another."""

from benchmarks.session_programs.writing.draft import Draft, Instance, block


def add_copy(draft: Draft, instance: Instance, name: str, target: str, source: str) -> str:
    """Adds an action that updates the list `target`, and returns the loop's statements for it."""
    part, op = instance.part, f"@{name}_op"
    soft = draft.pick("copy", hard=3, soft=2) == "soft"
    tau = draft.constant("TAU", 0.1, 0.3)
    value = f"(1 - {tau}) * old + {tau} * new" if soft else "new"
    assign = draft.one_of(f"tf.assign(old, {value})", f"old.assign({value})")
    pairs = f"for old, new in zip({target}, {source})"
    form = draft.pick("copy ops", list=45, group=15, appended=15, helper=15, at_each_run=10)
    match form:
        case "list":
            part.add("training", f"{op} = [{assign} {pairs}]")
        case "group":
            part.add("training", f"{op} = tf.group(*[{assign} {pairs}])")
        case "appended":
            part.add("training", f"{op} = []", block(pairs, f"{op}.append({assign})"))
        case "helper":
            header = f"def {'blend' if soft else 'copy'}_ops(targets, sources)"
            body = f"return [{assign} for old, new in zip(targets, sources)]"
            part.add("training", f"{op} = {draft.helper(block(header, body))}({target}, {source})")
    if form == "at_each_run":
        part.action(name, f"sess.run([{assign} {pairs}])")
    elif form == "appended" and draft.chance(0.5):
        part.action(name, block(f"for op in {op}", "sess.run(op)"))
    else:
        part.action(name, f"sess.run({op})")
    call = draft.call(instance, name)
    if draft.chance(0.4):
        draft.before_loop.append(call)
    return call if soft else block(f"if step % {draft.constant('SYNC_EVERY', 2, 3)} == 0", call)
