"""A GAN, whose discriminator is built twice with the same variables."""

from benchmarks.session_programs.writing import data
from benchmarks.session_programs.writing.draft import Draft, Learner, Part
from benchmarks.session_programs.writing.networks import Network, placeholder
from benchmarks.session_programs.writing.steps import prediction, training_step


def write(draft: Draft) -> Learner:
    part = Part("GAN")
    gan = draft.instance("gan", part)
    width, code = draft.constant("DATA_DIM", 2, 3), draft.constant("Z_DIM", 2, 4)
    critic = Network(
        draft, part, "discriminator", {"sample": width}, {"out": ("1", "")}, reused=True
    )
    maker = Network(draft, part, "generator", {"code": code}, {"out": (width, "")})
    part.add(
        "inputs", placeholder(draft, "real", "None", width), placeholder(draft, "z", "None", code)
    )
    maker.build(["@fake"], ["@z"], "'gen'", listed_as="@g_vars")
    critic.build(["@real_logits"], ["@real"], "'disc'", listed_as="@d_vars")
    critic.build(["@fake_logits"], ["@fake"], "'disc'", again=True)
    draft.helper("""
        def cross_entropy(logits, label):
            labels = label * tf.ones_like(logits)
            losses = tf.nn.sigmoid_cross_entropy_with_logits(logits=logits, labels=labels)
            return tf.reduce_mean(losses)
    """)
    part.add(
        "loss",
        "@loss = cross_entropy(@real_logits, 0.9) + cross_entropy(@fake_logits, 0.0)",
        "@g_loss = cross_entropy(@fake_logits, 1.0)",
    )
    feeds = {"@real": "$samples", "@z": "$noise"}
    draft.loop += [
        data.batch(
            draft, samples=f"1.0 + 0.5 * rng.randn(size, {width})", noise=f"rng.randn(size, {code})"
        ),
        training_step(draft, gan, "@loss", feeds, prefix="d_", variables="@d_vars"),
        training_step(draft, gan, "@g_loss", {"@z": "$noise"}, prefix="g_", variables="@g_vars"),
    ]
    return Learner(
        gan, "@real_logits", feeds, prediction(draft, gan, "@fake", {"@z": "$inputs"}, code)
    )
