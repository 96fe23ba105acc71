"""DDPG: an actor that climbs its critic, by fed gradients or through one graph."""

from benchmarks.session_programs.writing import data
from benchmarks.session_programs.writing.copies import add_copy
from benchmarks.session_programs.writing.draft import Draft, Instance, Learner, Part, lines
from benchmarks.session_programs.writing.networks import Network, placeholder
from benchmarks.session_programs.writing.optimizers import optimizer
from benchmarks.session_programs.writing.runs import fetch, run_op
from benchmarks.session_programs.writing.steps import prediction, training_step
from benchmarks.session_programs.writing.tasks.supervised import regression_loss


def write(draft: Draft) -> Learner:
    width = draft.constant("STATE_DIM", 3, 4)
    draft.constant("N_ACTIONS", 1, 2)
    draft.constant("GAMMA", 0.9, 0.99)
    link = draft.pick("link", fed_gradients=55, reuse=30, fed_action=15)
    apart = link == "fed_gradients"
    actor = (
        draft.instance("actor", Part("Actor")) if apart else draft.instance("agent", Part("DDPG"))
    )
    critic = draft.instance("critic", Part("Critic")) if apart else actor
    q_net = Network(
        draft, critic.part, "critic_net", {"state": width, "control": "N_ACTIONS"},
        {"out": ("1", "")}, copies=2, reused=link == "reuse",
    )  # fmt: skip
    heads = {"out": ("N_ACTIONS", "tf.nn.tanh")}
    pi_net = Network(draft, actor.part, "actor_net", {"state": width}, heads, copies=2)
    actor.part.add(
        "inputs", *(placeholder(draft, name, "None", width) for name in ("obs", "next_obs"))
    )
    pi_net.build(["@pi"], ["@obs"], "'actor'", listed_as="@pi_vars")
    pi_net.build(["@next_pi"], ["@next_obs"], "'target_actor'", listed_as="@target_pi_vars")
    now = ["@q_obs" if apart else "@obs", "@pi" if link == "fed_action" else "@q_action"]
    ahead = ["@next_q_obs", "@next_q_action"] if apart else ["@next_obs", "@next_pi"]
    for name in (*now, *ahead):
        if "q_" in name:
            size = width if "obs" in name else "N_ACTIONS"
            critic.part.add("inputs", placeholder(draft, name[1:], "None", size))
    q_net.build(["@q"], now, "'critic'", listed_as="@q_vars")
    q_net.build(["@next_q"], ahead, "'target_critic'", listed_as="@target_q_vars")
    critic.part.add("inputs", placeholder(draft, "reward", "None", "1"))
    critic.part.add("loss", "@backup = tf.stop_gradient(@reward + GAMMA * @next_q)")
    critic.part.add("loss", f"@loss = {regression_loss(draft, '@backup', '@q')}")
    draft.loop += [data.transitions(draft, continuous=True), "rewards = rewards.reshape(-1, 1)"]
    feeds = {now[0]: "$states", now[1]: "$actions", "@reward": "$rewards", ahead[0]: "$next_states"}
    if apart:
        body = fetch(draft, {"$next_actions": "@next_pi"}, {"@next_obs": "$next_states"})
        actor.part.action("target_actions", body, results=["next_actions"])
        draft.loop.append(draft.call(actor, "target_actions"))
        feeds[ahead[1]] = "$next_actions"
    draft.loop.append(
        training_step(draft, critic, "@loss", feeds, prefix="critic_", variables="@q_vars")
    )
    if apart:
        _fed_gradients(draft, actor, critic)
    else:
        if link == "reuse":
            q_net.build(["@q_of_pi"], ["@obs", "@pi"], "'critic'", again=True)
        actor.part.add(
            "loss", f"@actor_loss = -tf.reduce_mean({'@q_of_pi' if link == 'reuse' else '@q'})"
        )
        draft.loop.append(
            training_step(
                draft,
                actor,
                "@actor_loss",
                {"@obs": "$states"},
                prefix="actor_",
                variables="@pi_vars",
            )
        )
    draft.loop.append(add_copy(draft, actor, "track_actor", "@target_pi_vars", "@pi_vars"))
    draft.loop.append(add_copy(draft, critic, "track_critic", "@target_q_vars", "@q_vars"))
    evaluation = prediction(draft, actor, "@pi", {"@obs": "$inputs"}, width)
    return Learner(critic, "@q", feeds, evaluation)


def _fed_gradients(draft: Draft, actor: Instance, critic: Instance) -> None:
    critic.part.add("training", "@action_grads = tf.gradients(@q, @q_action)")
    feed = "{@q_obs: $states, @q_action: $proposed}"
    body = f"$slopes = sess.run(@action_grads, feed_dict={feed})[0]"
    critic.part.action("action_gradients", body, results=["slopes"])
    actor.part.add("inputs", placeholder(draft, "q_grad", "None", "N_ACTIONS"))
    gradients = draft.one_of(
        "pi_grads = tf.gradients(@pi, @pi_vars, -@q_grad, gate_gradients=True)",
        lines(
            "pi_grads = tf.gradients(ys=@pi, xs=@pi_vars, grad_ys=-@q_grad)",
            "pi_grads, _ = tf.clip_by_global_norm([g / BATCH_SIZE for g in pi_grads], 1.0)",
        ),
    )
    update = f"@actor_train_op = {optimizer(draft)}.apply_gradients(zip(pi_grads, @pi_vars))"
    actor.part.add("training", gradients, update)
    body = fetch(draft, {"$proposed": "@pi"}, {"@obs": "$states"})
    actor.part.action("propose", body, results=["proposed"])
    actor.part.action(
        "climb", run_op(draft, "@actor_train_op", "{@obs: $states, @q_grad: $slopes}")
    )
    draft.loop += [
        draft.call(actor, "propose"),
        draft.call(critic, "action_gradients"),
        draft.call(actor, "climb"),
    ]
