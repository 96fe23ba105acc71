"""RLlib models in many styles, as written for Ray 1.0. The tests migrate and run them."""

import numpy as np
from ray.rllib.models.tf.fcnet import FullyConnectedNetwork
from ray.rllib.models.tf.recurrent_net import RecurrentNetwork
from ray.rllib.models.tf.tf_modelv2 import TFModelV2
from ray.rllib.utils.framework import try_import_tf

tf1, tf, tfv = try_import_tf()
Dense = tf.keras.layers.Dense


def mlp(inputs, *widths, prefix=None):
    x = start = tf.keras.Input((inputs,))
    for index, width in enumerate(widths):
        x = Dense(width, "tanh", name=f"{prefix}{index}" if prefix else None)(x)
    return tf.keras.Model(start, x)


class Heads(TFModelV2):
    """Takes logits and a value from the last three of a subclass's outputs."""

    def forward(self, input_dict, state, seq_lens):
        outputs = self.outputs(input_dict["obs"])
        self._value = outputs[:, -1]
        return outputs[:, -3:-1], state

    def value_function(self):
        return self._value


class Reordered(TFModelV2):
    def __init__(self, *args):
        super().__init__(*args)
        self.scale = tf.Variable([0.5, 2.0])
        self.critic = mlp(4, 6, 1)
        self.actor = mlp(4, 6, 2)
        self.register_variables(self.actor.variables + self.critic.variables + [self.scale])

    def forward(self, input_dict, state, seq_lens):
        self._value = self.critic(input_dict["obs"])[:, 0]
        return self.actor(input_dict["obs"]) * self.scale, state

    def value_function(self):
        return self._value


class Towers(TFModelV2):
    def __init__(self, *args):
        super().__init__(*args)
        self.towers = {"pi": mlp(4, 5, 2), "vf": mlp(4, 7, 1)}
        weights = []
        for tower in self.towers.values():
            weights.extend(tower.variables)
        self.register_variables(weights)

    def forward(self, input_dict, state, seq_lens):
        self._value = self.towers["vf"](input_dict["obs"])[:, 0]
        return self.towers["pi"](input_dict["obs"]), state

    def value_function(self):
        return self._value


class Aliased(Heads):
    def __init__(self, *args):
        super().__init__(*args)
        self.first = Dense(5, "tanh")
        start = tf.keras.Input((4,))
        self.outputs = tf.keras.Model(start, Dense(3)(self.first(start)))
        self.last = self.outputs.layers[-1]
        self.register_variables(self.outputs.variables)


class SameNames(Heads):
    def __init__(self, *args):
        super().__init__(*args)
        start = tf.keras.Input((4,))
        self.outputs = tf.keras.Model(start, mlp(6, 3, prefix="fc")(mlp(4, 6, prefix="fc")(start)))
        self.register_variables(self.outputs.variables)


class Gain(tf.keras.layers.Layer):
    def __init__(self):
        super().__init__()
        self.gain = tf.Variable(1.5)

    def call(self, x):
        return x * self.gain


class UnnamedVariables(Heads):
    def __init__(self, *args):
        super().__init__(*args)
        start = tf.keras.Input((4,))
        self.outputs = tf.keras.Model(start, Gain()(Dense(3, "tanh")(Gain()(start))))
        self.register_variables(self.outputs.variables)


class Holder:
    def __init__(self):
        self.net = mlp(4, 8, 3)


class Held(Heads):
    def __init__(self, *args):
        super().__init__(*args)
        self.holder = Holder()
        self.register_variables(self.holder.net.variables)

    def outputs(self, obs):
        return self.holder.net(obs)


class Looped(Heads):
    def __init__(self, *args):
        super().__init__(*args)
        self.steps = []
        for inputs, width in [(4, 6), (6, 3)]:
            net, shift = mlp(inputs, width), tf.Variable(np.full(width, 0.1, "float32"))
            self.steps.append(lambda x, net=net, shift=shift: net(x) * shift)
            self.register_variables([shift, *net.variables])

    def outputs(self, x):
        for step in self.steps:
            x = step(x)
        return x


class Lazy(TFModelV2):
    def __init__(self, *args):
        super().__init__(*args)
        self.hidden = [Dense(width, "tanh") for width in (5, 6)]
        self.logits = None
        self.critic = Dense(1)
        self.registered = False

    def forward(self, input_dict, state, seq_lens):
        x = input_dict["obs"]
        for layer in self.hidden:
            x = layer(x)
        if self.logits is None:
            self.logits = Dense(self.num_outputs)
        logits, self._value = self.logits(x), self.critic(x)[:, 0]
        if not self.registered:
            for layer in [*self.hidden, self.logits, self.critic]:
                self.register_variables(layer.variables)
            self.registered = True
        return logits, state

    def value_function(self):
        return self._value


class Frozen(TFModelV2):
    def __init__(self, *args):
        super().__init__(*args)
        self.lens = Dense(4, use_bias=False, kernel_initializer="identity")
        self.net = FullyConnectedNetwork(*args)
        self.register_variables(self.net.variables())

    def forward(self, input_dict, state, seq_lens):
        return self.net({"obs": self.lens(input_dict["obs"])})

    def value_function(self):
        return self.net.value_function()


class Extended(FullyConnectedNetwork):
    def __init__(self, *args):
        super().__init__(*args)
        self.extra = mlp(4, 2)
        self.register_variables(self.extra.variables)

    def forward(self, input_dict, state, seq_lens):
        logits, state = super().forward(input_dict, state, seq_lens)
        return logits + self.extra(input_dict["obs"]), state


class Child(Towers):
    def __init__(self, *args):
        Towers.__init__(self, *args)
        bonus = mlp(4, 2)
        self.bonus = lambda obs: 0.5 * bonus(obs)
        self.register_variables(bonus.trainable_variables)

    def forward(self, input_dict, state, seq_lens):
        logits, state = super().forward(input_dict, state, seq_lens)
        return logits + self.bonus(input_dict["obs"]), state


TRUNK = Dense(9, "tanh")


class AtImport(TFModelV2):
    critic = Dense(1)

    def __init__(self, *args):
        super().__init__(*args)
        self.critic(TRUNK(tf.keras.Input((4,))))
        self.actor = mlp(9, 2)
        self.register_variables(TRUNK.variables + self.critic.variables + self.actor.variables)

    def forward(self, input_dict, state, seq_lens):
        x = TRUNK(input_dict["obs"])
        self._value = self.critic(x)[:, 0]
        return self.actor(x), state

    def value_function(self):
        return self._value


class LazyRecurrent(RecurrentNetwork):
    def __init__(self, *args):
        super().__init__(*args)
        self.cell = tf.keras.layers.SimpleRNN(5, return_sequences=True, return_state=True)
        self.head = Dense(3)

    def forward_rnn(self, inputs, state, seq_lens):
        x, last = self.cell(inputs, initial_state=state)
        x = self.head(x)
        if not hasattr(self, "_value"):
            self.register_variables(self.cell.variables + self.head.variables)
        self._value = tf.reshape(x[..., 2], [-1])
        return x[..., :2], [last]

    def get_initial_state(self):
        return [np.zeros(5, "float32")]

    def value_function(self):
        return self._value
