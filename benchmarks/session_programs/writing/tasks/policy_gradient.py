"""REINFORCE, actor-critic and PPO, with a categorical or a Gaussian policy."""

from benchmarks.session_programs.writing import data
from benchmarks.session_programs.writing.copies import add_copy
from benchmarks.session_programs.writing.draft import Draft, Instance, Learner, Part
from benchmarks.session_programs.writing.networks import Network, placeholder
from benchmarks.session_programs.writing.runs import fetch
from benchmarks.session_programs.writing.steps import prediction, training_step
from benchmarks.session_programs.writing.tasks.supervised import regression_loss


def write(draft: Draft) -> Learner:
    width = draft.constant("STATE_DIM", 3, 4, 5)
    draft.constant("N_ACTIONS", 2, 3)
    draft.constant("GAMMA", 0.9, 0.99)
    critic_form = draft.pick("critic", none=20, shared_trunk=25, own_network=25, own_part=30)
    gaussian, clipped = draft.chance(0.35, "Gaussian policy"), draft.chance(0.35, "old policy")
    shared = critic_form == "shared_trunk"
    part = Part("Actor" if critic_form == "own_part" else "PPO" if clipped else "PolicyGradient")
    actor = draft.instance("actor" if critic_form == "own_part" else "agent", part)
    part.add("inputs", placeholder(draft, "obs", "None", width))
    if gaussian:
        part.add("inputs", placeholder(draft, "taken", "None", "N_ACTIONS"))
        heads = {"mu": ("N_ACTIONS", "tf.nn.tanh"), "spread": ("N_ACTIONS", "tf.nn.softplus")}
    else:
        part.add("inputs", placeholder(draft, "taken", "None", dtype="tf.int32"))
        heads = {"logits": ("N_ACTIONS", "")}
    part.add("inputs", placeholder(draft, "advantage", "None"))
    outputs = heads | ({"v": ("1", "")} if shared else {})
    network = Network(draft, part, "policy_net", {"state": width}, outputs, copies=1 + clipped)
    listed = "@pi_vars" if clipped or draft.chance(0.4) else ""
    network.build([f"@{name}" for name in outputs], ["@obs"], "'pi'", listed_as=listed)
    if clipped:
        network.build(
            [f"@old_{name}" for name in outputs], ["@obs"], "'old_pi'", listed_as="@old_vars"
        )
    _policy_loss(draft, part, gaussian, clipped)
    draft.loop.append(data.transitions(draft, continuous=gaussian))
    feeds = {"@obs": "$states", "@taken": "$actions", "@advantage": "$advantages"}
    if critic_form == "none":
        draft.loop.append("advantages = rewards - 0.5 * rewards.mean()")
    else:
        critic = draft.instance("critic", Part("Critic")) if critic_form == "own_part" else actor
        feeds |= _critic(draft, critic, shared=shared, own_part=critic is not actor)
    prefix = "actor_" if critic_form == "own_network" else ""
    draft.loop.append(
        training_step(
            draft, actor, "@loss", feeds, prefix=prefix, variables=listed, watched="@entropy"
        )
    )
    if clipped:
        draft.loop.append(add_copy(draft, actor, "update_old_policy", "@old_vars", "@pi_vars"))
    if draft.chance(0.6, "sampling"):
        _sample(draft, actor, gaussian)
    shown = "@mu" if gaussian else "@probs"
    return Learner(actor, shown, feeds, prediction(draft, actor, shown, {"@obs": "$inputs"}, width))


def _policy_loss(draft: Draft, part: Part, gaussian: bool, clipped: bool) -> None:
    if not gaussian:
        part.add("network", "@probs = tf.nn.softmax(@logits)")
        log_prob = draft.one_of(
            "-tf.nn.sparse_softmax_cross_entropy_with_logits(logits=@{0}logits, labels=@taken)",
            "tf.reduce_sum(tf.nn.log_softmax(@{0}logits) * tf.one_hot(@taken, N_ACTIONS), axis=1)",
        )
        entropy = "-tf.reduce_mean(tf.reduce_sum(@probs * tf.log(@probs + 1e-8), axis=1))"
    elif draft.chance(0.5, "tf.distributions"):
        for age in ["", "old_"][: 1 + clipped]:
            part.add(
                "network", f"@{age}dist = tf.distributions.Normal(@{age}mu, @{age}spread + 0.5)"
            )
        log_prob = "tf.reduce_sum(@{0}dist.log_prob(@taken), axis=1)"
        entropy = "tf.reduce_mean(@dist.entropy())"
    else:
        draft.helper("""
            def gaussian_log_prob(x, mean, std):
                return tf.reduce_sum(-0.5 * tf.square((x - mean) / std) - tf.log(std), axis=1)
        """)
        log_prob = "gaussian_log_prob(@taken, @{0}mu, @{0}spread + 0.5)"
        entropy = "tf.reduce_mean(tf.log(@spread + 0.5))"
    part.add("loss", f"@log_prob = {log_prob.format('')}", f"@entropy = {entropy}")
    gain = "@log_prob * @advantage"
    if clipped:
        part.add(
            "loss", f"@ratio = tf.exp(@log_prob - tf.stop_gradient({log_prob.format('old_')}))"
        )
        gain = "tf.minimum(@ratio * @advantage, tf.clip_by_value(@ratio, 0.8, 1.2) * @advantage)"
    part.add("loss", f"@loss = -tf.reduce_mean({gain}){draft.one_of('', ' - 0.01 * @entropy')}")


def _critic(draft: Draft, critic: Instance, *, shared: bool, own_part: bool) -> dict[str, str]:
    """Returns what the policy's loss needs to be fed for the critic's sake."""
    part, source = critic.part, "@critic_obs" if own_part else "@obs"
    if own_part:
        part.add("inputs", placeholder(draft, "critic_obs", "None", "STATE_DIM"))
    part.add("inputs", placeholder(draft, "v_target", "None"))
    listed = "@v_vars" if not shared and draft.chance(0.5) else ""
    if not shared:
        network = Network(draft, part, "value_net", {"state": "STATE_DIM"}, {"out": ("1", "")})
        network.build(["@v"], [source], "'value'", listed_as=listed)
    part.add("loss", f"@critic_loss = {regression_loss(draft, '@v_target', 'tf.squeeze(@v, 1)')}")
    body = fetch(draft, {"estimates": "@v"}, {source: "$batch"})
    part.action("state_values", body, "$values = estimates[:, 0]", results=["values"])
    draft.loop += [
        draft.call(critic, "state_values", batch="states"),
        draft.call(critic, "state_values", batch="next_states", values="next_values"),
        "returns = rewards + GAMMA * next_values",
        "advantages = returns - values",
    ]
    if shared:
        part.add(
            "loss", draft.one_of("@loss += 0.5 * @critic_loss", "@loss = @loss + @critic_loss")
        )
        return {"@v_target": "$returns"}
    feeds = {source: "$states", "@v_target": "$returns"}
    draft.loop.append(
        training_step(draft, critic, "@critic_loss", feeds, prefix="critic_", variables=listed)
    )
    return {}


def _sample(draft: Draft, actor: Instance, gaussian: bool) -> None:
    if not gaussian:
        sample, fact = "tf.squeeze(tf.multinomial(@logits, 1), axis=1)", "0 <= action < N_ACTIONS"
    else:
        noisy = "@mu + @spread * tf.random_normal(tf.shape(@mu))"
        noisy = "tf.squeeze(@dist.sample(1), axis=0)" if draft.has("tf.distributions") else noisy
        sample, fact = f"tf.clip_by_value({noisy}, -1.0, 1.0)", "np.abs(action).max() <= 1"
    actor.part.add("network", f"@sampled = {sample}")
    body = fetch(draft, {"drawn": "@sampled"}, {"@obs": "$state[None]"})
    actor.part.action("act", body, "$action = drawn[0]", results=["action"])
    draft.loop.append(draft.call(actor, "act", state="states[0]"))
    draft.loop.append(f"print('valid action', np.shape(action), {fact})")
