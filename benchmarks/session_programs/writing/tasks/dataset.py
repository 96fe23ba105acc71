"""A regressor that reads from an iterator, so that each run takes a batch."""

from benchmarks.session_programs.writing.draft import Draft, Learner, Part
from benchmarks.session_programs.writing.networks import Network
from benchmarks.session_programs.writing.steps import prediction, training_step
from benchmarks.session_programs.writing.tasks.supervised import regression_loss


def write(draft: Draft) -> Learner:
    draft.features.add("weak: a dataset's batch")
    part = Part("Regressor")
    model = draft.instance("model", part)
    width = draft.constant("N_FEATURES", 3, 4)
    draft.helper(f"train_x = np.random.RandomState(0).randn(24, {width}).astype(np.float32)")
    draft.helper("train_y = np.sin(train_x[:, :1])")
    batches = f".batch({draft.constant('BATCH_SIZE', 5, 6)}).repeat()"
    part.add("inputs", f"dataset = tf.data.Dataset.from_tensor_slices((train_x, train_y)){batches}")
    if draft.chance(0.6):
        part.add("inputs", "@x, @y = dataset.make_one_shot_iterator().get_next()")
    else:
        part.add("inputs", "@iterator = dataset.make_initializable_iterator()")
        part.add("inputs", "@x, @y = @iterator.get_next()")
        part.action("rewind", "sess.run(@iterator.initializer)")
        draft.loop += ["if step % 3 == 0:\n    " + draft.call(model, "rewind")]
    network = Network(draft, part, "inference", {"features": width}, {"out": ("1", "")})
    network.build(["@output"], ["@x"], "")
    part.add("loss", f"@loss = {regression_loss(draft, '@y', '@output')}")
    part.add("loss", "@mean_label = tf.reduce_mean(@y)")
    draft.loop.append(training_step(draft, model, "@loss", {}, watched="@mean_label"))
    return Learner(
        model, "@output", {}, prediction(draft, model, "@output", {"@x": "$inputs"}, width)
    )
