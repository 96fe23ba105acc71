"""Counters that belong to an object, bumped under a condition and a control dependency."""
import tensorflow as tf

from tf2_support import OptionalInput, traced


class Clock:
    def __init__(self):
        self.ticks = tf.Variable(0, trainable=False)
        self.total = tf.Variable(0.0, trainable=False)
        self.amount = OptionalInput(1.5, shape=())
        self.enabled = tf.TensorSpec((), tf.bool)

        @traced()
        def run_tick():
            return self.ticks.assign_add(1)

        @traced(self.amount)
        def earn(amount):
            tick = run_tick()
            return self.total.assign_add(amount)

        self.earn = earn

        @traced()
        def after():
            tick = run_tick()
            return tf.identity(self.ticks) * 10

        self.after = after

        @traced(self.enabled)
        def maybe(enabled):
            return tf.cond(enabled, lambda: self.total.assign(-self.total),
                           lambda: tf.identity(self.total))

        self.maybe = maybe

        @traced()
        def wipe():
            return tf.group(self.ticks.assign(0), self.total.assign(0.0))

        self.wipe = wipe

        @traced()
        def never_run():
            self.ticks.assign(99)  # built and forgotten


clock = Clock()
for i in range(3):
    print(clock.earn(), clock.earn(i))
    print(clock.maybe(i == 1))
    clock.after()
print([clock.ticks.numpy(), clock.total.numpy()])
clock.wipe()
print(clock.ticks.numpy())
