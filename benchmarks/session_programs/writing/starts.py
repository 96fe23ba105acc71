"""First values of weights, which must be the same on TF 1.15 and TF2."""

from benchmarks.session_programs.writing.draft import Draft
from benchmarks.session_programs.writing.runs import run_op


def kind(draft: Draft) -> str:
    """`loaded` starts from TensorFlow's own random draws, and overwrites them from NumPy."""
    return draft.habit("starts", seeded=58, stream=12, global_stream=6, closure=12, loaded=12)


def array(draft: Draft, shape: str, seed: str) -> str:
    if kind(draft) == "seeded":
        draft.helper("""
            def initial_weights(shape, seed):
                return np.random.RandomState(seed).normal(0.0, 0.4, shape).astype(np.float32)
        """)
        return f"initial_weights({shape}, {seed})"
    if kind(draft) == "global_stream":
        return f"np.random.uniform(-0.6, 0.6, {shape}).astype('float32')"
    draft.helper(f"init_rng = np.random.RandomState({draft.random.randrange(100)})")
    return f"init_rng.normal(0.0, 0.4, {shape}).astype(np.float32)"


def value(draft: Draft, shape: str, seed: str) -> str:
    """For `tf.Variable`."""
    if kind(draft) == "loaded":
        return f"tf.truncated_normal({shape}, stddev=0.1)"
    return array(draft, shape, seed)


def initializer(draft: Draft, shape: str, seed: str) -> str:
    """For `tf.get_variable` and layers."""
    if kind(draft) == "loaded":
        return draft.one_of(
            "tf.random_normal_initializer(0.0, 0.3)",
            "tf.truncated_normal_initializer(stddev=0.1)",
            "tf.contrib.layers.xavier_initializer()",
        )
    if kind(draft) == "closure":
        return f"{fan_in_initializer(draft)}({seed})"
    return f"tf.constant_initializer({array(draft, shape, seed)})"


def fan_in_initializer(draft: Draft) -> str:
    return draft.helper("""
        def fan_in_init(seed):
            def _initializer(shape, dtype=None, partition_info=None):
                values = np.random.RandomState(seed).standard_normal(shape)
                return (values / np.sqrt(np.prod(shape[:-1]))).astype(np.float32)

            return _initializer
    """)


def load_weights(draft: Draft) -> None:
    """Overwrites all that TensorFlow drew, before anything reads it."""
    if not draft.has("starts=loaded"):
        return
    part = draft.home.part
    draw = "weight_rng.normal(0.0, 0.4, var.get_shape().as_list())"
    loop = "weight_rng = np.random.RandomState($seed)\nfor var in @weights:\n    "
    part.add("extras", "@weights = tf.trainable_variables()")
    match draft.pick("loading", load=3, assign=3, fed=4):
        case "load":
            part.action("randomize", f"{loop}var.load({draw}, sess)")
        case "assign":
            part.action("randomize", f"{loop}sess.run(var.assign({draw}))")
        case _:
            part.add(
                "extras",
                "@weight_phs = [tf.placeholder(tf.float32, v.get_shape()) for v in @weights]",
                "@set_weights = tf.group(*[v.assign(p) for v, p in zip(@weights, @weight_phs)])",
            )
            part.action(
                "randomize",
                "weight_rng = np.random.RandomState($seed)",
                f"new_weights = [{draw} for var in @weights]",
                run_op(draft, "@set_weights", "dict(zip(@weight_phs, new_weights))"),
            )
    draft.before_loop.insert(0, draft.call(draft.home, "randomize", seed="3"))
