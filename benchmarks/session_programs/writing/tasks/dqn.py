"""Q-learning with a target network, in one part or as two instances of one."""

from benchmarks.session_programs.writing import data
from benchmarks.session_programs.writing.copies import add_copy
from benchmarks.session_programs.writing.draft import Draft, Instance, Learner, Part, lines
from benchmarks.session_programs.writing.networks import IMAGE_SIZE, Network, placeholder
from benchmarks.session_programs.writing.runs import evaluate, fetch
from benchmarks.session_programs.writing.steps import prediction, training_step
from benchmarks.session_programs.writing.tasks.supervised import regression_loss


def write(draft: Draft) -> Learner:
    width = draft.constant("STATE_DIM", 3, 4, 4, 5, IMAGE_SIZE)
    draft.constant("N_ACTIONS", 2, 3, 4)
    draft.constant("GAMMA", 0.9, 0.99)
    form = draft.pick("targets", in_graph=30, in_numpy=35, second_instance=25, none=10)
    twins = form == "second_instance"
    part = Part("QNetwork", ["scope"]) if twins else Part(draft.one_of("DQN", "Agent"))
    agent = draft.instance("online", part, "'online'") if twins else draft.instance("agent", part)
    part.add("inputs", placeholder(draft, "obs", "None", width))
    part.add("inputs", placeholder(draft, "chosen", "None", dtype="tf.int32"))
    double = form == "in_graph" and draft.chance(0.35, "double Q")
    network = Network(
        draft, part, "q_network", {"state": width}, {"out": ("N_ACTIONS", "")},
        copies=1 if twins or form == "none" else 2, reused=double,
    )  # fmt: skip
    scope = "scope" if twins else "'online'"
    network.build(["@q"], ["@obs"], scope, listed_as="@q_vars" * (form != "none"))
    if form in ("in_graph", "in_numpy"):
        part.add("inputs", placeholder(draft, "next_obs", "None", width))
        network.build(["@q_next"], ["@next_obs"], "'target'", listed_as="@target_vars")
    if double:
        network.build(["@q_ahead"], ["@next_obs"], scope, again=True)
    draft.loop.append(data.transitions(draft, continuous=False))
    _act(draft, agent)
    feeds = {"@obs": "$states", "@chosen": "$actions"}
    if form == "in_graph":
        feeds |= _targets_in_graph(draft, part, double)
    else:
        judge = draft.instance("frozen", part, "'frozen'") if twins else agent
        feeds |= _targets_in_numpy(draft, judge, own_network=form == "in_numpy")
    taken = draft.one_of(
        "tf.reduce_sum(@q * tf.one_hot(@chosen, N_ACTIONS), axis=1)",
        "tf.reduce_sum(tf.multiply(@q, tf.one_hot(@chosen, N_ACTIONS)), reduction_indices=1)",
        "tf.gather_nd(@q, tf.stack([tf.range(tf.shape(@chosen)[0]), @chosen], axis=1))",
    )
    part.add("loss", f"@q_taken = {taken}", "@mean_q = tf.reduce_mean(@q_taken)")
    part.add("loss", f"@loss = {regression_loss(draft, '@q_target', '@q_taken')}")
    variables = "@q_vars" if twins or (form != "none" and draft.chance(0.4)) else ""
    step = training_step(draft, agent, "@loss", feeds, variables=variables, watched="@mean_q")
    draft.loop.append(step)
    if twins:
        draft.loop.append(add_copy(draft, draft.top, "sync", "@frozen/q_vars", "@online/q_vars"))
    elif form != "none":
        draft.loop.append(add_copy(draft, agent, "sync_target", "@target_vars", "@q_vars"))
    return Learner(agent, "@q", feeds, prediction(draft, agent, "@q", {"@obs": "$inputs"}, width))


def _act(draft: Draft, agent: Instance) -> None:
    one = draft.one_of("[$state]", "$state[np.newaxis, :]", "$state.reshape(1, -1)")
    if draft.chance(0.4):
        agent.part.add("network", "@greedy = tf.argmax(@q, axis=1)")
        body = f"$action = {evaluate(draft, '@greedy', f'{{@obs: {one}}}')}[0]"
    else:
        body = lines(fetch(draft, {"q_row": "@q"}, {"@obs": one}), "$action = np.argmax(q_row)")
    agent.part.action("choose_action", body, results=["action"])
    draft.loop += [draft.call(agent, "choose_action", state="states[0]"), "actions[0] = action"]


def _targets_in_graph(draft: Draft, part: Part, double: bool) -> dict[str, str]:
    part.add("inputs", placeholder(draft, "reward", "None"))
    best = "tf.reduce_max(@q_next, axis=1)"
    if double:
        best = "tf.reduce_sum(@q_next * tf.one_hot(tf.argmax(@q_ahead, 1), N_ACTIONS), axis=1)"
    part.add("loss", f"@q_target = tf.stop_gradient(@reward + GAMMA * {best})")
    return {"@reward": "$rewards", "@next_obs": "$next_states"}


def _targets_in_numpy(draft: Draft, judge: Instance, *, own_network: bool) -> dict[str, str]:
    judge.part.add("inputs", placeholder(draft, "q_target", "None"))
    tensor, source = ("@q_next", "@next_obs") if own_network else ("@q", "@obs")
    judge.part.action(
        "td_targets",
        fetch(draft, {"next_values": tensor}, {source: "$next_states"}),
        "$targets = $rewards + GAMMA * next_values.max(axis=1)",
        results=["targets"],
    )
    draft.loop.append(draft.call(judge, "td_targets"))
    return {"@q_target": "$targets"}
