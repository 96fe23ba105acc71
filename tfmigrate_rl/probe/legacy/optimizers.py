"""The optimizers of `contrib.opt`, which moved nowhere."""

from typing import Any, Dict, Optional

import numpy as np

from ..context import tf1

_Adam: Any = tf1.train.AdamOptimizer


class _ByFormula(_Adam):
    """Adam on whole weights, or on the rows that a sparse gradient has."""

    def _step(self, grad: Any, var: Any, rows: Any) -> Any:
        raise NotImplementedError

    def _rate(self) -> Any:
        first, second = self._get_beta_accumulators()
        return self._lr_t * tf1.sqrt(1 - second) / (1 - first)

    def _moments(self, grad: Any, var: Any) -> Any:
        mean, square = self.get_slot(var, "m"), self.get_slot(var, "v")
        return (
            self._beta1_t * mean + (1 - self._beta1_t) * grad,
            self._beta2_t * square + (1 - self._beta2_t) * grad * grad,
        )

    def _set(self, var: Any, *values: Any) -> Any:
        with tf1.control_dependencies(values):
            targets = (var, self.get_slot(var, "m"), self.get_slot(var, "v"))
            return tf1.group([x.assign(new) for x, new in zip(targets, values)])

    def _apply_dense(self, grad: Any, var: Any) -> Any:
        return self._step(grad, var, tf1.ones_like(grad))

    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        return self._resource_apply_sparse(grad.values, var, grad.indices)

    def _resource_apply_sparse(self, grad: Any, var: Any, indices: Any) -> Any:
        size = tf1.shape(var)[0]
        whole, rows = (tf1.unsorted_segment_sum(x, indices, size) for x in (grad, grad * 0 + 1))
        return self._step(whole, var, rows)

    _resource_apply_dense = _apply_dense


class NadamOptimizer(_ByFormula):
    def _step(self, grad: Any, var: Any, rows: Any) -> Any:
        mean, square = self._moments(grad, var)
        ahead = self._beta1_t * mean + (1 - self._beta1_t) * grad
        move = self._rate() * ahead / (tf1.sqrt(square) + self._epsilon_t)
        return self._set(var, var - rows * move, mean, square)


class LazyAdamOptimizer(_ByFormula):
    def _step(self, grad: Any, var: Any, rows: Any) -> Any:
        mean, square = self._moments(grad, var)
        moved = var - self._rate() * mean / (tf1.sqrt(square) + self._epsilon_t)
        pairs = zip((moved, mean, square), (var, self.get_slot(var, "m"), self.get_slot(var, "v")))
        return self._set(var, *(tf1.where(rows > 0, new, old) for new, old in pairs))


class AdamWOptimizer(_ByFormula):
    def __init__(self, weight_decay: Any, *args: Any, name: str = "AdamW", **kwargs: Any) -> None:
        super().__init__(*args, name=name, **kwargs)
        self._decay = weight_decay

    def _step(self, grad: Any, var: Any, rows: Any) -> Any:
        mean, square = self._moments(grad, var)
        move = self._rate() * mean / (tf1.sqrt(square) + self._epsilon_t)
        return self._set(var, var - rows * self._decay * var - move, mean, square)


class ScipyOptimizerInterface:
    def __init__(self, loss: Any, var_list: Any = None, **settings: Any) -> None:
        self._loss, self._settings = loss, dict({"method": "L-BFGS-B"}, **settings)
        self._weights = list(tf1.trainable_variables() if var_list is None else var_list)
        pairs = zip(tf1.gradients(loss, self._weights), self._weights)
        self._slopes = [
            tf1.zeros_like(weight) if slope is None else tf1.convert_to_tensor(slope)
            for slope, weight in pairs
        ]

    def minimize(
        self,
        session: Any = None,
        feed_dict: Optional[Dict[Any, Any]] = None,
        fetches: Any = None,
        step_callback: Any = None,
        loss_callback: Any = None,
    ) -> None:
        from scipy import optimize

        session = session or tf1.get_default_session()
        values = session.run(self._weights)
        ends = np.cumsum([np.size(each) for each in values])

        def put(point: Any) -> None:
            for weight, old, new in zip(self._weights, values, np.split(point, ends)):
                weight.load(new.reshape(np.shape(old)), session)

        def at(point: Any) -> Any:
            put(point)
            loss, slopes, more = session.run([self._loss, self._slopes, fetches or []], feed_dict)
            if loss_callback is not None:
                loss_callback(*more)
            return loss, np.concatenate([np.ravel(each) for each in slopes]).astype(np.float64)

        start = np.concatenate([np.ravel(each) for each in values])
        put(optimize.minimize(at, start, jac=True, callback=step_callback, **self._settings).x)
