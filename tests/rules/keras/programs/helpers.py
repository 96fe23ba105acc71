import numpy as np


def fill(*models):
    """The same weights under every Keras."""
    random = np.random.RandomState(0)
    for model in models:
        model.set_weights([random.uniform(0.1, 0.6, each.shape) * random.choice([-1, 1], each.shape) for each in model.get_weights()])


def data(*shape):
    return np.sin(np.arange(np.prod(shape)) * 1.7).reshape(shape)


def show(name, *values):
    print(name, *("%.6g" % x for value in values for x in np.ravel(value)[:6]))
