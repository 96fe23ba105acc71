"""A classifier or a regressor, as in tutorials."""

from benchmarks.session_programs.writing import data
from benchmarks.session_programs.writing.draft import Draft, Learner, Part, lines
from benchmarks.session_programs.writing.networks import IMAGE_SIZE, Network, placeholder
from benchmarks.session_programs.writing.steps import prediction, training_step


def write(draft: Draft) -> Learner:
    classifies = draft.chance(0.65)
    part = Part("Classifier" if classifies else "Regressor")
    model = draft.instance("model", part)
    width = draft.constant("N_FEATURES", 3, 4, 5, IMAGE_SIZE)
    units = draft.constant("N_CLASSES", 3, 4) if classifies else "1"
    part.add("inputs", placeholder(draft, "x", "None", width))
    inputs, training, testing = _modes(draft, part)
    network = Network(draft, part, "inference", {"features": width} | inputs, {"out": (units, "")})
    scope = draft.one_of("", "'model'")
    network.build(["@output"], ["@x", *(f"@{name}" for name in inputs)], scope)
    labels, watched = _classify(draft, part) if classifies else _regress(draft, part)
    draft.loop.append(data.batch(draft, batch_x=f"rng.randn(size, {width})", batch_y=labels))
    feeds = {"@x": "$batch_x", "@y": "$batch_y"}
    draft.loop.append(training_step(draft, model, "@loss", feeds | training, watched=watched))
    evaluation = prediction(draft, model, "@output", {"@x": "$inputs"} | testing, width)
    if "keep_prob" in inputs:
        noisy = ", ".join(f"{k}: {v}" for k, v in (testing | {"@keep_prob": "0.5"}).items())
        draws = f"$draws = [sess.run(@output, {{@x: $inputs, {noisy}}}) for _ in range(6)]"
        part.action("sample_outputs", draws, results=["draws"])
        draft.after_loop.append(draft.call(model, "sample_outputs", inputs="batch_x"))
        draft.after_loop.append("print('dropout varies', np.std(draws, axis=0).max() > 1e-4)")
    return Learner(model, "@output", feeds | testing, evaluation)


def _modes(draft: Draft, part: Part) -> tuple[dict[str, str], dict[str, str], dict[str, str]]:
    """The network's switches, and their feeds in training and in testing."""
    inputs, training, testing = {}, {}, {}
    if draft.chance(0.35, "batch norm"):
        inputs["is_training"], training["@is_training"] = "", "True"
        if draft.chance(0.3, "placeholder with a default"):
            part.add("inputs", "@is_training = tf.placeholder_with_default(False, [])")
        else:
            part.add("inputs", placeholder(draft, "is_training", dtype="tf.bool"))
            testing["@is_training"] = "False"
    if draft.chance(0.35, "dropout"):
        # Training keeps every unit: masks differ between the versions, and the weights would too.
        inputs["keep_prob"] = ""
        if draft.chance(0.3, "placeholder with a default"):
            part.add("inputs", "@keep_prob = tf.placeholder_with_default(1.0, [])")
        else:
            part.add("inputs", "@keep_prob = tf.placeholder(tf.float32)")
            training["@keep_prob"] = testing["@keep_prob"] = "1.0"
    return inputs, training, testing


def _classify(draft: Draft, part: Part) -> tuple[str, str]:
    labels, truth = "rng.randint(N_CLASSES, size=size)", "@y"
    if draft.chance(0.5):
        part.add("inputs", placeholder(draft, "y", "None", dtype="tf.int64"))
        loss = draft.one_of(
            "tf.losses.sparse_softmax_cross_entropy(@y, @output)",
            "tf.reduce_mean("
            "tf.nn.sparse_softmax_cross_entropy_with_logits(labels=@y, logits=@output))",
        )
    else:
        labels, truth = f"np.eye(N_CLASSES)[{labels}]", "tf.argmax(@y, 1)"
        part.add("inputs", placeholder(draft, "y", "None", "N_CLASSES"))
        loss = draft.one_of(
            "tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(labels=@y, logits=@output))",
            "tf.reduce_mean(-tf.reduce_sum(@y * tf.log(tf.nn.softmax(@output)), axis=[1]))",
            "tf.losses.softmax_cross_entropy(@y, @output)",
        )
    accuracy = lines(
        f"@correct = tf.equal(tf.argmax(@output, 1), {truth})",
        "@accuracy = tf.reduce_mean(tf.cast(@correct, tf.float32))",
    )
    part.add("loss", f"@loss = {loss}", accuracy)
    return labels, "@accuracy"


def _regress(draft: Draft, part: Part) -> tuple[str, str]:
    part.add("inputs", placeholder(draft, "y", "None", "1"))
    part.add("loss", f"@loss = {regression_loss(draft, '@y', '@output')}")
    part.add("loss", "@worst_error = tf.reduce_max(tf.abs(@output - @y))")
    return "np.sin(batch_x[:, :1]) + 0.1 * rng.randn(size, 1)", "@worst_error"


def regression_loss(draft: Draft, wanted: str, got: str) -> str:
    return draft.one_of(
        f"tf.reduce_mean(tf.square({wanted} - {got}))",
        f"tf.reduce_mean(tf.square({wanted} - {got}))",
        f"tf.reduce_mean(tf.squared_difference({wanted}, {got}))",
        f"tf.losses.mean_squared_error({wanted}, {got})",
        f"tf.losses.huber_loss({wanted}, {got})",
    )
