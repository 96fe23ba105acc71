import numpy as np
import tensorflow as tf
from scipy import optimize
from tf2_support import (
    AdamW,
    Ftrl,
    Input,
    LazyAdam,
    MovingAverage,
    Nadam,
    compute,
    functions_of,
    gradients,
    listed_state,
    listed_variable,
    scoped_variables,
)

rows = Input([None], tf.int32)
table = listed_variable(np.linspace(-1, 1, 8).reshape(4, 2), dtype=tf.float32, name="table")
gain = listed_variable([0.5, 2.0], name="gain")


def build_averages(rows):
    loss = tf.reduce_sum(tf.square(tf.gather(table, rows) * gain - 1))
    linear = tf.reduce_sum(tf.gather(table, rows)) - tf.reduce_sum(gain)
    steps = [
        Ftrl(0.3, l1_regularization_strength=0.01, state=listed_state).minimize(loss),
        Nadam(0.1, state=listed_state).minimize(loss),
        LazyAdam(0.1, beta1=0.5, state=listed_state).minimize(loss),
        # TF1 might shrink the weights before or after it read them, so this gradient reads none.
        AdamW(0.05, learning_rate=0.1, state=listed_state).minimize(linear),
    ]
    averages = MovingAverage(0.5, state=listed_state)
    averages.apply([gain])
    return loss, steps, averages


loss, steps, averages = functions_of(build_averages, rows)
class ScipyOptimizer:
    """Has `scipy.optimize.minimize` set the weights, which it sees as one vector."""

    def __init__(self, loss, var_list=None, method="L-BFGS-B", options=None, tol=None):
        self.loss, self.settings = loss, {"method": method, "options": options, "tol": tol}
        self.weights = scoped_variables(trainable=True) if var_list is None else var_list

        def build_vector(loss):
            slopes = gradients(loss, self.weights, unconnected_gradients="zero")
            slope = tf.concat([tf.reshape(each, [-1]) for each in slopes], 0)
            vector = tf.concat([tf.reshape(each, [-1]) for each in self.weights], 0)
            return slope, vector

        self.slope, self.vector = functions_of(build_vector, loss)

    def minimize(self, session, feeds=None, fetches=(), step_callback=None, loss_callback=None):
        def load(vector):
            for weight in self.weights:
                size = weight.shape.num_elements()
                weight.assign(vector[:size].reshape(weight.shape.as_list()))
                vector = vector[size:]

        def evaluate(vector):
            load(vector)
            loss, slope, fetched = compute([self.loss, self.slope, fetches], feeds)
            loss_callback and loss_callback(*fetched)
            return loss, slope.astype("float64")

        start = compute(self.vector)
        best = optimize.minimize(evaluate, start, jac=True, callback=step_callback, **self.settings)
        load(best.x)


def averages_to_restore(averages):
    """The variables by their names in a checkpoint, where a weight takes its average's value."""
    found = {each.name[:-2]: each for each in scoped_variables()}
    averaged = [x for x in found.values() if x.trainable or averages.average(x) is not None]
    found.update({averages.average_name(each): found.pop(each.name[:-2]) for each in averaged})
    return found


search = ScipyOptimizer(loss, [gain], options={"maxiter": 2})

for step in steps:
    for chosen in ([0, 1, 1], [3, 1]):
        compute(step, {rows: chosen})
    print(*table.numpy().ravel(), *gain.numpy())
search.minimize(None, {rows: [0, 3]}, fetches=[loss], loss_callback=lambda now: print(now))
print(*gain.numpy())
print(*sorted(averages_to_restore(averages)))
