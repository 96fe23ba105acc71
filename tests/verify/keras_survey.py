"""Calls the parts of Keras with their defaults, and prints what each gave as JSON.

It runs on real TF 1.15, and as the original does on the default baseline. Its arguments are a
pattern for the names of the cases, and `standalone` for the `keras` package in place of `tf.keras`.
"""

import json
import re
import sys

import numpy as np
import tensorflow as tf

keras = __import__("keras", globals()) if "standalone" in sys.argv else tf.keras
K = keras.backend


def wave(*shape, phase=0.0):
    return np.sin(np.arange(np.prod(shape)) * 1.3 + phase).reshape(shape).astype("float32")


TRUE, PREDICTED = np.eye(3, dtype="float32")[[0, 2, 1, 2]], wave(4, 3) * 0.45 + 0.5


def labels(name):
    return TRUE.argmax(1)[:, None].astype("float32") if "sparse" in name.lower() else TRUE


def value(tensor):
    return K.get_session().run(tensor)


def loss(name, made):
    pair = tf.constant(labels(name)), tf.constant(PREDICTED * (4 if "uber" in name else 1))
    if not isinstance(made, type):
        return value(made(*pair))
    return value([made()(*pair), made(reduction="none")(*pair), made()(*pair, wave(4, 1) + 2)])


def metric(name, made):
    if not isinstance(made, type):
        return loss(name, made)
    return fitted(metrics=[made()], name=name)


def activation(_, function):
    return value(function(tf.constant(wave(4, 3) * 4)))


def regularizer(_, made):
    return value(made()(tf.constant(wave(4, 3) * 4)))


def initializer(_, made):
    drawn = value(made()((200, 400), dtype="float32"))
    return {"rough": [drawn.mean() / (drawn.std() or 1) + 1, drawn.std()]}


def filled(model):
    weights = enumerate(model.get_weights())
    model.set_weights([wave(*w.shape, phase=i) * 0.5 + (w.ndim == 1) * 0.6 for i, w in weights])
    return model


def fitted(optimizer="sgd", loss="mse", metrics=None, name="", scale=1.0):
    model = filled(keras.Sequential([keras.layers.Dense(3, activation="sigmoid", input_shape=[2])]))
    model.compile(
        optimizer, "sparse_categorical_crossentropy" if "parse" in name else loss, metrics
    )
    before = model.get_weights()[0]
    losses = [model.train_on_batch(wave(4, 2) * scale, labels(name)) for _ in range(3)]
    return [losses, model.get_weights()[0] - before]


def optimizer(_, made):
    options = [{}, {"lr": 0.05, "decay": 0.1}, {"clipnorm": 0.01}]
    options += [{"momentum": 0.5}] * (made.__name__ in ("SGD", "RMSprop"))
    return [fitted(made(**given), scale=0.05) for given in options]


def layer(name, arguments, shape):
    inputs = keras.layers.Input(shape)
    made = getattr(keras.layers, name)(*arguments)
    made = keras.layers.RNN(made) if name.endswith("Cell") else made
    model = keras.Model(inputs, made(inputs))
    spreads = [[w.mean() / (w.std() or 1), w.std()] for w in model.get_weights() if w.ndim == 1]
    batch = np.abs(wave(2, *shape)) * 3 if name == "Embedding" else wave(2, *shape) * 2
    outputs = filled(model).predict(batch)
    model.compile("sgd", "mse")
    model.train_on_batch(batch, outputs * 0.5)
    return [spreads, outputs, model.get_weights()]


def members(module):
    names = [name for name in dir(module) if name not in ("get", "serialize", "deserialize")]
    found = [(name, getattr(module, name, None)) for name in names if name[0] != "_"]
    return [(name, member) for name, member in found if callable(member)]


SEQUENCE, IMAGE = (4, 3), (6, 6, 2)
LAYERS = [
    *((name, [3], SEQUENCE) for name in ("Dense", "SimpleRNN", "LSTM", "GRU", "LSTMCell")),
    *((name, [3], SEQUENCE) for name in ("GRUCell", "SimpleRNNCell")),
    *((name, [2, 3], IMAGE) for name in ("Conv2D", "Conv2DTranspose", "SeparableConv2D")),
    *((name, [], IMAGE) for name in ("BatchNormalization", "MaxPooling2D", "AveragePooling2D")),
    *((name, [], SEQUENCE) for name in ("BatchNormalization", "LayerNormalization", "LeakyReLU")),
    *((name, [], SEQUENCE) for name in ("PReLU", "ELU", "ReLU", "Softmax", "ThresholdedReLU")),
    ("ConvLSTM2D", [2, 3], (2, *IMAGE)),
    ("Conv1D", [2, 3], SEQUENCE),
    ("UpSampling2D", [2, None, "bilinear"], IMAGE),
    ("Embedding", [4, 3], (5,)),
]
OTHERS = {
    "frozen batch norm": lambda x: keras.layers.BatchNormalization(trainable=False)(
        x, training=True
    ),
    "float64 input": lambda x: (
        keras.layers.Dense(1, kernel_initializer="ones")(tf.cast(x, "float64") + 1e-9).dtype.size
        * K.ones(())
    ),
    "bilinear": lambda x: keras.layers.UpSampling2D(interpolation="bilinear")(x[None, :, :, None]),
    "backend.softmax": lambda x: K.categorical_crossentropy(TRUE, K.softmax(x * 30)),
    "backend.sigmoid": lambda x: K.binary_crossentropy(tf.constant(TRUE), K.sigmoid(x * 30)),
    "backend.std": lambda x: K.std(x) + K.l2_normalize(x) + K.hard_sigmoid(x),
    "backend.batch_dot": lambda x: K.batch_dot(x, x, axes=1),
}
NAMED_LOSSES = ("cosine", "cosine_similarity", "cosine_proximity", "huber_loss", "logcosh", "kld")


def cases():
    kinds = {"losses": loss, "metrics": metric, "activations": activation}
    kinds.update(optimizers=optimizer, initializers=initializer, regularizers=regularizer)
    for kind, function in kinds.items():
        for name, member in members(getattr(keras, kind)):
            yield f"{kind}.{name}", function, (name, member)
    for name, arguments, shape in LAYERS:
        yield f"layers.{name} of rank {len(shape) + 1}", layer, (name, arguments, shape)
    for name in ("rmsprop", "adam", "adagrad", "adadelta", "nadam", "adamax"):
        yield f"optimizer={name}", fitted, (name,)
    for name, function in OTHERS.items():
        yield name, activation, (name, function)
    for name in NAMED_LOSSES:
        yield f"loss={name}", fitted, ("sgd", name)
    for name in ("accuracy", "cosine", "cosine_proximity", "cosine_similarity"):
        yield f"metrics={name}", fitted, ("sgd", "mse", [name])
    for name in ("uniform", "normal", "random_uniform", "random_normal", "truncated_normal"):
        yield f"initializer={name}", initializer, (name, lambda n=name: keras.initializers.get(n))


def plain(result):
    if isinstance(result, dict):
        return {key: plain(item) for key, item in result.items()}
    if isinstance(result, (list, tuple)):
        return [plain(item) for item in result]
    return np.asarray(result, "float64").tolist()


def survey(wanted=""):
    results = {}
    for name, function, arguments in cases():
        if re.search(wanted, name):
            K.clear_session()
            try:
                results[name] = plain(function(*arguments))
            except Exception as error:
                results[name] = f"{type(error).__name__}: {error}"[:300]
    return results


if __name__ == "__main__":
    print(json.dumps(survey(sys.argv[1])))
