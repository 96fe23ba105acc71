"""A language model whose state is carried from one run to the next."""

from benchmarks.session_programs.writing import data, starts
from benchmarks.session_programs.writing.draft import Draft, Learner, Part, block, lines
from benchmarks.session_programs.writing.networks import Network, placeholder
from benchmarks.session_programs.writing.optimizers import add_train_op
from benchmarks.session_programs.writing.runs import fetch, show


def write(draft: Draft) -> Learner:
    part = Part("LanguageModel")
    model = draft.instance("model", part)
    draft.constant("VOCAB_SIZE", 5, 7)
    draft.constant("SEQ_LENGTH", 3, 4)
    for name in ("tokens", "next_tokens"):
        part.add("inputs", placeholder(draft, name, "None", "SEQ_LENGTH", dtype="tf.int32"))
    _recurrence(draft, part)
    readout = Network(draft, part, "readout", {"features": "RNN_SIZE"}, {"out": ("VOCAB_SIZE", "")})
    readout.build(["@logits"], ["@flat_outputs"], "'head'")
    part.add(
        "loss",
        "labels = tf.reshape(@next_tokens, [-1])",
        "losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=@logits)",
        "@loss = tf.reduce_mean(losses)",
    )
    text = "rng.randint(VOCAB_SIZE, size=(size, SEQ_LENGTH))"
    draft.loop.append(data.batch(draft, text=text, shifted="(text + 1) % VOCAB_SIZE"))
    feeds = {"@tokens": "$text", "@next_tokens": "$shifted"}
    carried = {"@initial_state": "$state_in"} | add_train_op(draft, model, "@train_op", "@loss")
    fetches = {"$loss_value": "@loss", "$state_out": "@final_state"}
    body = fetch(draft, fetches, feeds | carried, "@train_op")
    part.action("train_batch", body, results=["loss_value", "state_out"])
    part.action("zero_state", "$carry = sess.run(@initial_state)", results=["carry"])
    draft.before_loop.append(draft.call(model, "zero_state"))
    draft.loop.append(draft.call(model, "train_batch", state_in="carry", state_out="carry"))
    draft.loop.append(show(draft, "loss_value"))
    draft.after_loop.append("print('state', np.shape(carry), np.abs(carry).sum())")
    body = fetch(draft, {"$scores": "@logits"}, {"@tokens": "$prompt"})
    part.action("score", body, results=["scores"])
    prompt = "np.ones((BATCH_SIZE, SEQ_LENGTH), dtype=int)"
    evaluation = lines(draft.call(model, "score", prompt=prompt), "print('scores', scores[:3])")
    return Learner(model, "@logits", feeds, evaluation)


def _recurrence(draft: Draft, part: Part) -> None:
    module = draft.one_of("tf.nn.rnn_cell", "tf.contrib.rnn")
    kind = draft.pick("cell", BasicLSTMCell=5, LSTMCell=2, GRUCell=2, BasicRNNCell=1)
    cell = f"{module}.{kind}({draft.constant('RNN_SIZE', 4, 6)})"
    if draft.chance(0.3, "stacked cells"):
        cell = f"{module}.MultiRNNCell([{cell} for _ in range(2)])"
    if draft.chance(0.75):
        unrolled = (
            "outputs, @final_state = "
            "tf.nn.dynamic_rnn(cell, embedded, initial_state=@initial_state)"
        )
    else:
        draft.features.add("unrolled by a loop")
        unrolled = lines(
            "steps, current = [], @initial_state",
            block(
                "for t in range(SEQ_LENGTH)",
                "top, current = cell(embedded[:, t], current)",
                "steps.append(top)",
            ),
            "outputs, @final_state = tf.stack(steps, axis=1), current",
        )
    loaded = starts.kind(draft) == "loaded"
    start = "" if loaded else f", initializer={starts.fan_in_initializer(draft)}(1)"
    scoped = block(
        f"with tf.variable_scope('lm'{start})",
        "embedding = tf.get_variable('embedding', [VOCAB_SIZE, 3])",
        "embedded = tf.nn.embedding_lookup(embedding, @tokens)",
        f"cell = {cell}",
        "@initial_state = cell.zero_state(BATCH_SIZE, tf.float32)",
        unrolled,
    )
    part.add("network", scoped, "@flat_outputs = tf.reshape(outputs, [-1, RNN_SIZE])")
