"""The distributions of `tf.distributions` that policies use."""

from __future__ import annotations

import math
from typing import Any

import tensorflow as tf


class Distribution:
    """Its attributes are tensors, so a `tf.function` can take one and return one."""

    def prob(self: Any, value: Any, name: str | None = None) -> Any:
        return tf.exp(self.log_prob(value), name)

    def stddev(self: Any, name: str | None = None) -> Any:
        return tf.sqrt(self.variance())

    def _sample_n(self: Any, n: Any, seed: int | None = None) -> Any:
        return self.sample([n], seed)

    def __tf_flatten__(self) -> tuple[Any, Any]:
        return tuple(vars(self)), tuple(vars(self).values())

    @classmethod
    def __tf_unflatten__(cls, names: Any, tensors: Any) -> Distribution:
        distribution = cls.__new__(cls)
        vars(distribution).update(zip(names, tensors, strict=True))
        return distribution


def kl_divergence(distribution_a: Any, distribution_b: Any) -> Any:
    return distribution_a.kl_divergence(distribution_b)


def _alike(*values: Any) -> list[Any]:
    """Tensors of one dtype. Each keeps its shape."""
    typed = [x for x in values if tf.is_tensor(x)] + [x for x in values if hasattr(x, "dtype")]
    return [tf.convert_to_tensor(x, typed[0].dtype if typed else tf.float32) for x in values]


def _draws(sample_shape: Any, one: Any) -> Any:
    """The shape of that many samples like `one`."""
    return tf.concat([tf.reshape(tf.cast(sample_shape, tf.int32), [-1]), tf.shape(one)], 0)


class Normal(Distribution):
    def __init__(self, loc: Any, scale: Any) -> None:
        self.loc, self.scale = _alike(loc, scale)

    def sample(self, sample_shape: Any = (), seed: int | None = None, name: Any = None) -> Any:
        shape = _draws(sample_shape, self.mean())
        noise = tf.random.normal(shape, dtype=self.loc.dtype, seed=seed)
        return noise * self.scale + self.loc

    def log_prob(self, value: Any, name: str | None = None) -> Any:
        z = (tf.convert_to_tensor(value, self.loc.dtype) - self.loc) / self.scale
        return -0.5 * tf.square(z) - 0.5 * math.log(2 * math.pi) - tf.math.log(self.scale)

    def cdf(self, value: Any) -> Any:
        return 0.5 * tf.math.erfc((self.loc - value) / self.scale / math.sqrt(2))

    def entropy(self, name: str | None = None) -> Any:
        return 0.5 * math.log(2 * math.pi * math.e) + tf.math.log(
            self.scale * tf.ones_like(self.loc)
        )

    def kl_divergence(self, other: Normal) -> Any:
        ratio = tf.square(self.scale / other.scale)
        return 0.5 * (
            tf.square((self.loc - other.loc) / other.scale) + ratio - 1 - tf.math.log(ratio)
        )

    def mean(self, name: str | None = None) -> Any:
        return self.loc * tf.ones_like(self.scale)

    mode = mean

    def variance(self, name: str | None = None) -> Any:
        return tf.square(self.scale * tf.ones_like(self.loc))


class MultivariateNormalDiag(Normal):
    """Independent normals along the last axis."""

    def __init__(self, loc: Any = None, scale_diag: Any = None) -> None:
        super().__init__(0.0 if loc is None else loc, 1.0 if scale_diag is None else scale_diag)

    def log_prob(self, value: Any, name: str | None = None) -> Any:
        # TF1 took the size of a negative scale.
        return tf.reduce_sum(Normal(self.loc, tf.abs(self.scale)).log_prob(value), -1)

    def entropy(self, name: str | None = None) -> Any:
        return tf.reduce_sum(Normal(self.loc, tf.abs(self.scale)).entropy(), -1)

    def kl_divergence(self, other: Normal) -> Any:
        return tf.reduce_sum(super().kl_divergence(other), -1)

    def variance(self, name: str | None = None) -> Any:
        return tf.square(self.scale)


class Categorical(Distribution):
    def __init__(self, logits: Any = None, probs: Any = None) -> None:
        self.logits = tf.math.log(probs) if logits is None else tf.convert_to_tensor(logits)
        self.probs = tf.nn.softmax(logits) if probs is None else tf.convert_to_tensor(probs)

    def sample(self, sample_shape: Any = (), seed: int | None = None, name: Any = None) -> Any:
        rows = tf.reshape(self.logits, [-1, tf.shape(self.logits)[-1]])
        count = tf.reduce_prod(tf.cast(sample_shape, tf.int32))
        chosen = tf.random.categorical(rows, count, tf.int32, seed)
        return tf.reshape(tf.transpose(chosen), _draws(sample_shape, self.logits[..., 0]))

    def log_prob(self, value: Any, name: str | None = None) -> Any:
        chosen = tf.cast(value, tf.int32) + tf.zeros_like(self.logits[..., 0], tf.int32)
        logits = self.logits + tf.zeros_like(chosen, self.logits.dtype)[..., None]
        return -tf.nn.sparse_softmax_cross_entropy_with_logits(chosen, logits)

    def entropy(self, name: str | None = None) -> Any:
        return -tf.reduce_sum(self.probs * tf.nn.log_softmax(self.logits), -1)

    def kl_divergence(self, other: Categorical) -> Any:
        gap = tf.nn.log_softmax(self.logits) - tf.nn.log_softmax(other.logits)
        return tf.reduce_sum(tf.nn.softmax(self.logits) * gap, -1)

    def mode(self, name: str | None = None) -> Any:
        return tf.argmax(self.logits, -1, tf.int32)


class Bernoulli(Distribution):
    def __init__(self, logits: Any = None, probs: Any = None) -> None:
        self.probs = tf.sigmoid(logits) if probs is None else tf.convert_to_tensor(probs)
        if logits is None:
            logits = tf.math.log(self.probs) - tf.math.log1p(-self.probs)
        self.logits = tf.convert_to_tensor(logits)

    def sample(self, sample_shape: Any = (), seed: int | None = None, name: Any = None) -> Any:
        shape = _draws(sample_shape, self.probs)
        chance = tf.random.uniform(shape, dtype=self.probs.dtype, seed=seed)
        return tf.cast(chance < self.probs, tf.int32)

    def log_prob(self, value: Any, name: str | None = None) -> Any:
        events = tf.cast(value, self.logits.dtype) * tf.ones_like(self.logits)
        logits = self.logits * tf.ones_like(events)
        return -tf.nn.sigmoid_cross_entropy_with_logits(events, logits)

    def entropy(self, name: str | None = None) -> Any:
        return self.logits * (1 - self.probs) + tf.nn.softplus(-self.logits)

    def kl_divergence(self, other: Bernoulli) -> Any:
        gaps = [self.log_prob(event) - other.log_prob(event) for event in (0, 1)]
        return (1 - self.probs) * gaps[0] + self.probs * gaps[1]

    def mean(self, name: str | None = None) -> Any:
        return self.probs

    def mode(self, name: str | None = None) -> Any:
        return tf.cast(self.probs > 0.5, tf.int32)

    def variance(self, name: str | None = None) -> Any:
        return self.probs * (1 - self.probs)


class Beta(Distribution):
    def __init__(self, concentration1: Any, concentration0: Any) -> None:
        self.concentration1, self.concentration0 = _alike(concentration1, concentration0)
        self.total_concentration = self.concentration1 + self.concentration0

    def sample(self, sample_shape: Any = (), seed: int | None = None, name: Any = None) -> Any:
        ones, shape = tf.ones_like(self.total_concentration), _draws(sample_shape, 0)
        a, b = self.concentration1 * ones, self.concentration0 * ones
        first = tf.random.gamma(shape, a, dtype=a.dtype, seed=seed)
        second = tf.random.gamma(shape, b, dtype=a.dtype, seed=None if seed is None else seed + 1)
        return first / (first + second)

    def log_prob(self, value: Any, name: str | None = None) -> Any:
        a, b = self.concentration1, self.concentration0
        x = tf.convert_to_tensor(value, a.dtype)
        return tf.math.xlogy(a - 1, x) + (b - 1) * tf.math.log1p(-x) - self._log_beta()

    def entropy(self, name: str | None = None) -> Any:
        return self._cross_entropy(self)

    def kl_divergence(self, other: Beta) -> Any:
        return self._cross_entropy(other) - self.entropy()

    def mean(self, name: str | None = None) -> Any:
        return self.concentration1 / self.total_concentration

    def mode(self, name: str | None = None) -> Any:
        a, b = self.concentration1, self.concentration0
        return tf.where((a > 1) & (b > 1), (a - 1) / (a + b - 2), math.nan)

    def variance(self, name: str | None = None) -> Any:
        return self.mean() * (1 - self.mean()) / (1 + self.total_concentration)

    def _log_beta(self) -> Any:
        parts = tf.math.lgamma(self.concentration1) + tf.math.lgamma(self.concentration0)
        return parts - tf.math.lgamma(self.total_concentration)

    def _cross_entropy(self, other: Beta) -> Any:
        total = tf.math.digamma(self.total_concentration)
        first = (other.concentration1 - 1) * (tf.math.digamma(self.concentration1) - total)
        second = (other.concentration0 - 1) * (tf.math.digamma(self.concentration0) - total)
        return other._log_beta() - first - second
