"""Give both TensorFlows the same noise, so that draws can be compared number by number.

Only the kernels for uniform, normal and truncated noise are replaced. Their noise shows whether the
seed 7 reached them. All other random kernels stay, and get the same seeds on both sides.
"""

import importlib

import numpy as np

SEED = 7
_SHARES = np.random.RandomState(0).uniform(0.01, 0.99, 211)
_TABLES = {
    "random_uniform": _SHARES,
    "random_standard_normal": 4 * _SHARES[::-1] - 2,
    "truncated_normal": 3 * np.roll(_SHARES, 50) - 1.5,
}
_STATELESS = {
    "random_uniform": "stateless_random_uniform_v2",
    "random_standard_normal": "stateless_random_normal_v2",
    "truncated_normal": "stateless_truncated_normal_v2",
}


def _module(name):
    return importlib.import_module("tensorflow.python." + name)


class Noise:
    def __init__(self, tf):
        self._tf, self._last_seed = tf, None
        self.replaces_stateless = True
        """Keras 3 draws through the stateless kernels."""
        _module("framework.random_seed").get_seed = self._seeds
        for kind in _TABLES:
            setattr(_module("ops.gen_random_ops"), kind, self._stateful(kind))
        if tf.__version__.startswith("2"):
            self._watch_seeds(_module("ops.random_ops_util"))
            kernels = _module("ops.gen_stateless_random_ops_v2")
            for kind, name in _STATELESS.items():
                setattr(kernels, name, self._stateless(kind, getattr(kernels, name)))

    @staticmethod
    def _seeds(seed):
        return 1, 2 if seed is None else int(seed)

    def _draw(self, kind, shape, dtype, seed):
        tf = self._tf
        start = 100 * tf.cast(tf.reduce_any(tf.equal(seed, SEED)), tf.int32)
        places = (start + tf.range(tf.cast(tf.reduce_prod(shape), tf.int32))) % len(_SHARES)
        return tf.reshape(tf.gather(tf.constant(_TABLES[kind], dtype), places), shape)

    def _stateful(self, kind):
        return lambda shape, dtype, seed=0, seed2=0, name=None: self._draw(
            kind, shape, dtype, seed2
        )

    def _watch_seeds(self, utilities):
        original = utilities.get_key_counter_alg

        def watch(seed, algorithm):
            self._last_seed = seed
            return original(seed, algorithm)

        utilities.get_key_counter_alg = watch

    def _stateless(self, kind, kernel):
        def draw(shape, **options):
            if not self.replaces_stateless:
                return kernel(shape, **options)
            return self._draw(kind, shape, options["dtype"], self._last_seed)

        return draw
