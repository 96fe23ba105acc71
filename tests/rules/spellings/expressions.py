# ruff: noqa: E501
"""TF1 expressions whose values and gradients must survive the rewrite.

`recorded.json` holds what TensorFlow 1.15 gives for each. To renew it, delete it and run the tests
with TFMIGRATE_TF1_PYTHON set.
"""

HEADER = """
import numpy as np
import tensorflow as tf
from tensorflow.contrib import layers
from tensorflow.python.keras import backend as K

tfd = tf.distributions
rng = np.random.RandomState(0)
other = rng.randn(3, 3).astype("float32")
bias = rng.randn(3).astype("float32")
image = rng.randn(1, 4, 5, 2).astype("float32")
kernel = rng.randn(2, 2, 2, 3).astype("float32")
ints = np.array([[7, -7, 2], [0, 5, -3], [1, 1, 4]], "int32")
classes = np.array([2, 0, 1], "int32")
mask = np.array([True, False, True])
weights = np.array([[2.0], [0.0], [0.5]], "float32")
onehot = np.eye(3, dtype="float32")[classes]
ones = np.ones([200, 200], "float32")


def spread(values):
    mean, variance = tf.nn.moments(tf.reshape(values, [-1]), [0])
    largest = tf.reduce_max(tf.abs(values))
    return [mean / largest, tf.log(variance) / 2, tf.minimum(largest / tf.sqrt(variance), 3.0)]


def drawn(initializer, shape=(5, 5, 40, 100)):
    first, second = [initializer(list(shape), dtype=tf.float32) for _ in range(2)]
    return spread(first) + [tf.to_float(tf.reduce_all(tf.equal(first, second)))]


def in_layer(initializer):
    made = [tf.keras.layers.Dense(300, kernel_initializer=initializer) for _ in range(2)]
    first, second = [layer(tf.eye(200)) for layer in made]
    return spread(first) + [tf.to_float(tf.reduce_all(tf.equal(first, second)))]


def counting(shape, dtype, partition_info=None):
    shape[-1] *= 1
    return np.arange(np.prod(shape + [1]), dtype=dtype.as_numpy_dtype).reshape(shape)


def halved(shape, dtype=None, partition_info=None):
    return tf.ones_initializer()(shape, dtype, partition_info=partition_info) / 2


def flat(shape, dtype=None, partition_info=None):
    return np.sin(np.arange(np.prod(shape))).reshape(shape).astype("float32")


fixed = dict(kernel_initializer=flat, recurrent_initializer=flat)
"""

# `x` is a float32 tensor of 3 by 3, so that a mix-up of rows and columns raises nothing.
EXACT = """
tf.log(tf.abs(x)) + tf.squared_difference(x, other) + tf.rsqrt(tf.abs(x)) + tf.ceil(x)
[tf.diag(x[0]), tf.diag_part(x), tf.trace(x), tf.global_norm([x, x]), tf.matrix_inverse(x)]
[tf.mod(ints, 3), tf.floordiv(ints, 2), tf.floor_div(ints, 2), tf.unsorted_segment_sum(x, classes, 4)]
[tf.reduce_sum(x, 1, keep_dims=True), tf.reduce_mean(x, reduction_indices=[0]), tf.norm(x, axis=1, keep_dims=True)]
tf.reduce_max(x, None, None, "name", [1], True)
tf.nn.moments(x, [0], keep_dims=True)
tf.nn.weighted_moments(x, [0], weights, "name", True)
[tf.argmax(x, 1, "name"), tf.argmin(x, dimension=1), tf.arg_max(x, 1), tf.arg_min(x, dimension=0)]
[tf.nn.softmax(x, dim=0), tf.nn.log_softmax(x, dim=0), layers.softmax(x, scope="s")]
[tf.expand_dims(x, dim=1), tf.squeeze(x[:1, :1], squeeze_dims=[0]), tf.shape(x, "name"), tf.size(x, "n")]
[tf.gather(x, classes, None, "name", 1), tf.gather_nd(x, [[0, 1]], "name"), tf.batch_gather(x, classes[:, None])]
[tf.boolean_mask(x, mask, "name", 1), tf.pad(x, [[1, 0], [0, 1]], "CONSTANT", "name", 7), tf.transpose(x, [1, 0], "t")]
[tf.zeros_like(tensor=x), tf.ones_like(x, optimize=False), tf.constant(1, shape=[2], verify_shape=False)]
tf.convert_to_tensor([1, 2], None, "name", tf.float32) / 4
[tf.count_nonzero(ints, 1, keep_dims=True), tf.bincount(classes), tf.confusion_matrix(classes, [0, 0, 1], 3, tf.int32, "n")]
tf.nn.in_top_k(x, classes, 2)
tf.reverse_sequence(x, classes + 1, seq_dim=1, batch_dim=0)
[tf.to_float(ints), tf.to_int32(x * 3, name="n"), tf.to_int64(x=x), tf.to_double(x), list(map(tf.to_float, [1, 2]))]
[tf.div(ints, 2), tf.div(x, other), tf.div(x, 2.0), tf.div(7, 2), tf.div(tf.to_float(ints), 2)]
tf.where(mask, x, other)
[tf.where(x > 0, x, 2 * x), tf.where(mask), tf.where(tf.reduce_sum(x) > 0, x, other)]
tf.where(tf.reduce_sum(x, 1) > 0, x, tf.zeros_like(x))
[tf.where_v2(mask, x, other), tf.where_v2(x > 0, x, 0.0)]
[tf.nn.xw_plus_b(x, other, bias), tf.nn.relu_layer(x, other, biases=bias, name="n")]
tf.nn.softmax_cross_entropy_with_logits(labels=tf.nn.softmax(x), logits=x * other)
tf.nn.softmax_cross_entropy_with_logits(logits=x, labels=onehot, dim=0)
tf.nn.softmax_cross_entropy_with_logits_v2(logits=x * other, labels=tf.nn.softmax(x))
tf.nn.sigmoid_cross_entropy_with_logits(labels=onehot, logits=x)
tf.nn.weighted_cross_entropy_with_logits(targets=onehot, logits=x, pos_weight=2.0)
tf.nn.conv2d(image, filter=kernel, strides=[1, 1, 1, 1], padding="SAME", use_cudnn_on_gpu=False)
tf.nn.conv2d(image, kernel, [1, 2, 2, 1], "VALID", True, "NHWC")
tf.nn.conv1d(value=image[0], filters=kernel[0], stride=1, padding="SAME")
tf.nn.convolution(image, kernel, "SAME", None, [2, 2])
tf.nn.conv2d_transpose(value=image, filter=kernel[..., :2], output_shape=[1, 8, 10, 2], strides=[1, 2, 2, 1])
tf.nn.depthwise_conv2d(image, kernel, [1, 1, 1, 1], "SAME", [2, 2])
[tf.nn.max_pool(value=image, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="SAME"), tf.nn.pool(image, [2, 2], "AVG", "VALID")]
tf.extract_image_patches(image, ksizes=[1, 2, 2, 1], strides=[1, 1, 1, 1], rates=[1, 1, 1, 1], padding="VALID")
[tf.nn.embedding_lookup(x, classes, "mod", "name", max_norm=0.5), tf.nn.crelu(x, "name")]
[tf.image.resize_images(image, [3, 7]), tf.image.resize(image[0], [6, 2], align_corners=True)]
tf.image.resize_images(image, [3, 3], method=tf.image.ResizeMethod.NEAREST_NEIGHBOR)
[tf.image.resize_images(image, [3, 3], 2), tf.image.resize_area(image, [2, 2]), tf.image.resize_bilinear(image, [5, 3], True)]
[tf.image.resize_nearest_neighbor(image, [7, 7]), tf.image.resize_bicubic(image, [7, 7], half_pixel_centers=True)]
tf.while_loop(lambda y: tf.reduce_sum(y) < 50, lambda y: [tf.abs(y) * 2], [x])[1]
tf.while_loop(lambda i, y: i < 3, lambda i, y: [i + 1, y * y], [0, x], None, 10, True, False, "name", 2)
tf.while_loop(lambda i: i < 3, lambda i: [i + 1], [0], return_same_structure=True)[0]
[tf.cond(x[0, 0] > 0, fn1=lambda: x, fn2=lambda: -x), tf.cond(x[0, 0] > 0, lambda: [x], lambda: [-x])[1]]
[tf.py_func(lambda a: a * 2, [other], tf.float32, False), tf.Print(x, [x], "x: ", first_n=0)]
[x.shape[0].value * 2, [d.value for d in x.get_shape()], tf.Dimension(2 + 1) == 3, x.shape[0].is_compatible_with(4)]
[layers.one_hot_encoding(classes, 4), tf.contrib.framework.nest.flatten({"a": x}), tf.contrib.framework.sort(x)]
[tf.losses.mean_squared_error(ints, x), tf.losses.mean_squared_error(other, x, weights), tf.losses.mean_squared_error(x, other, 3.0)]
[tf.losses.mean_squared_error(other[:0], x[:0]), tf.losses.mean_squared_error(1.0, x[0, 0], scope="s")]
[tf.losses.absolute_difference(other, x, weights, reduction=r) for r in (tf.losses.Reduction.NONE, tf.losses.Reduction.SUM, tf.losses.Reduction.MEAN, tf.losses.Reduction.SUM_OVER_BATCH_SIZE, tf.losses.Reduction.SUM_BY_NONZERO_WEIGHTS, "weighted_sum")]
[tf.losses.huber_loss(other, x), tf.losses.huber_loss(other, x, weights, 0.3, "s", None, tf.losses.Reduction.NONE)]
[tf.losses.log_loss(onehot, tf.sigmoid(x), weights), tf.losses.hinge_loss(onehot, x), tf.losses.cosine_distance(other, x, dim=1)]
[tf.losses.softmax_cross_entropy(tf.nn.softmax(x), x * other), tf.losses.softmax_cross_entropy(onehot, x, weights[:, 0], 0.1)]
[tf.losses.sigmoid_cross_entropy(onehot, x, weights, label_smoothing=0.2), tf.losses.compute_weighted_loss(x, weights)]
[tf.losses.sparse_softmax_cross_entropy(classes, x), tf.losses.sparse_softmax_cross_entropy(classes[:, None], x, weights)]
[layers.l2_regularizer(0.1 + 0.2)(x), layers.l1_regularizer(scale=0.1)(x), layers.l1_l2_regularizer(0.3)(x)]
[layers.l2_regularizer(tf.constant(0.2), "s")(x), layers.apply_regularization(layers.l2_regularizer(0.1), [x, 2 * x])]
[tf.keras.regularizers.l2(l=0.1)(x), tf.keras.regularizers.l1_l2(l2=0.5)(x)]
[tf.constant_initializer(1)([2]) / 2.0, tf.constant_initializer([1, 2, 3, 4], tf.int32)([2, 2]), tf.zeros_initializer(tf.int64)([2])]
tf.keras.layers.Dense(2, kernel_initializer=tf.keras.initializers.Constant(np.arange(6.0)), bias_initializer=tf.initializers.ones())(x)
tf.keras.layers.Dense(2, kernel_initializer=counting, bias_initializer=halved)(x)
tf.keras.layers.LSTM(2, kernel_initializer=flat, recurrent_initializer=flat, implementation=1)(x[None])
tf.keras.layers.GRU(2, kernel_initializer=flat, recurrent_initializer=flat, bias_initializer=flat)(x[None])
tf.keras.layers.LSTM(2, recurrent_activation="hard_sigmoid", **fixed)(x[None])
tf.keras.layers.GRU(2, **fixed)(x[None])
tf.keras.layers.Bidirectional(tf.keras.layers.LSTM(2, kernel_initializer="ones", recurrent_initializer="ones"))(x[None])
[tf.keras.activations.hard_sigmoid(x), tf.keras.layers.Activation("hard_sigmoid")(x), K.hard_sigmoid(x), K.mean(x)]
[tf.keras.activations.relu(x, alpha=0.1), tf.keras.layers.LeakyReLU(alpha=0.2)(x), tf.keras.layers.AveragePooling2D()(image)]
tf.keras.layers.Conv2D(1, 2, (1, 1), "same", None, (1, 1), "relu", kernel_initializer=flat)(image)
[tf.keras.losses.mean_squared_error(other, x), tf.keras.Input(4, None, "name").shape[1].value]
[getattr(tfd.Normal(x, tf.exp(x[0])), name)() for name in ("entropy", "mean", "mode", "stddev", "variance")]
[tfd.Normal(x, 2.0, name="n").log_prob(other), tfd.Normal(0.0, scale=tf.exp(x)).prob(1), tfd.Normal(x, 2.0).cdf(other)]
tfd.kl_divergence(tfd.Normal(x, tf.exp(x)), tfd.Normal(other, 1.5))
[tf.shape(tfd.Normal(x[:, :1], [1.0, 2.0]).sample(n)) for n in ((), 1, [4, 5])]
[tf.contrib.distributions.MultivariateNormalDiag(x, bias).prob(other), tf.contrib.distributions.MultivariateNormalDiag(x, tf.exp(x)).entropy()]
[tfd.Categorical(x).log_prob(classes), tfd.Categorical(x).prob(1), tfd.Categorical(x[0]).log_prob(classes), tfd.Categorical(x).mode()]
[tfd.Categorical(probs=tf.nn.softmax(x)).entropy(), tfd.Categorical(x).kl_divergence(tfd.Categorical(other))]
[tf.shape(tfd.Categorical(x, dtype=tf.int32).sample(n)) for n in ((), 1, [4, 5])] + [tfd.Categorical(x * 1e4).sample(2)]
[tfd.Bernoulli(x).log_prob(onehot), tfd.Bernoulli(probs=tf.sigmoid(x)).entropy(), tfd.Bernoulli(x).mode(), tfd.Bernoulli(x * 1e4).sample()]
[tfd.kl_divergence(tfd.Bernoulli(x), tfd.Bernoulli(other)), tfd.Bernoulli(x).stddev()]
[getattr(tfd.Beta(tf.exp(x) + 1, 2.0), name)() for name in ("entropy", "mean", "mode", "stddev")]
[tfd.Beta(tf.exp(x), 2.0).log_prob(0.3), tfd.kl_divergence(tfd.Beta(tf.exp(x), 2.0), tfd.Beta(1.5, tf.exp(other))), tf.shape(tfd.Beta(tf.exp(x), 2.0).sample(2))]
""".strip().splitlines()

# Statistics of tens of thousands of draws.
RANDOM = """
[spread(tf.nn.dropout(ones, 0.8)), spread(tf.nn.dropout(ones, keep_prob=0.5 + 0.2)), spread(tf.nn.dropout(ones, rate=0.8))]
spread(tf.to_float(tf.multinomial(tf.log([[0.1, 0.2, 0.7]]), 40000, 1, "name", tf.int32)))
[spread(tf.random_normal([40000])), spread(tf.truncated_normal([40000])), spread(tf.random_uniform([40000]))]
spread(tf.random_poisson(3.0, [40000]) - 3)[1:]
[spread(tfd.Normal(1.0, 2.0).sample(40000))[1], spread(tfd.Beta(2.0, 3.0).sample(40000)), spread(tf.to_float(tfd.Bernoulli(1.0).sample(40000)))]
drawn(tf.random_normal_initializer())
drawn(tf.initializers.random_normal(0.0, 0.3, None, tf.float32))
[drawn(tf.random_uniform_initializer()), drawn(tf.random_uniform_initializer(-1)), drawn(tf.initializers.random_uniform(maxval=None))]
[drawn(tf.truncated_normal_initializer()), drawn(tf.truncated_normal_initializer(stddev=0.1, seed=3))]
[drawn(tf.glorot_uniform_initializer()), drawn(tf.glorot_normal_initializer()), drawn(tf.orthogonal_initializer(2.0))]
[drawn(tf.variance_scaling_initializer()), drawn(tf.initializers.variance_scaling(2.0, "fan_out", "uniform"))]
[drawn(tf.initializers.he_normal()), drawn(tf.initializers.he_uniform()), drawn(tf.initializers.lecun_normal())]
[drawn(tf.keras.initializers.RandomNormal()), drawn(tf.keras.initializers.random_uniform()), drawn(tf.keras.initializers.he_normal())]
[drawn(layers.xavier_initializer()), drawn(layers.xavier_initializer(False)), drawn(layers.xavier_initializer_conv2d(True, 5))]
[drawn(layers.variance_scaling_initializer()), drawn(layers.variance_scaling_initializer(1.0, "FAN_OUT", uniform=True))]
[in_layer(tf.random_normal_initializer(0.0, 0.1)), in_layer(layers.xavier_initializer()), in_layer(layers.variance_scaling_initializer())]
[in_layer(initializer=tf.truncated_normal_initializer), in_layer(tf.keras.initializers.Orthogonal())]
""".strip().splitlines()

DRIVER = """
import json
import numpy as np
import tensorflow as tf
import model

def evaluate(case, x):
    if tf.executing_eagerly():
        with tf.GradientTape() as tape:
            tape.watch(x)
            values = [tf.convert_to_tensor(v) for v in tf.nest.flatten(case(x))]
            total = weighted(x, values)
        return values + [tape.gradient(total, x)]
    values = [tf.convert_to_tensor(v) for v in tf.nest.flatten(case(x))]
    return values + tf.gradients(weighted(x, values), x)

def weighted(x, values):
    floats = [tf.cast(v, tf.float32) for v in values if v.dtype.is_floating]
    return sum(tf.reduce_sum(tf.sin(v)) for v in floats) + tf.reduce_sum(x)

def run(case):
    start = np.random.RandomState(1).randn(3, 3).astype("float32")
    if tf.executing_eagerly():
        tf.keras.utils.set_random_seed(1)
        return [tf.convert_to_tensor(v).numpy() for v in evaluate(case, tf.constant(start))]
    with tf.Graph().as_default(), tf.Session() as session:
        tf.set_random_seed(1)
        values = [tf.convert_to_tensor(v) for v in evaluate(case, tf.constant(start))]
        session.run(tf.global_variables_initializer())
        return session.run(values)

def described(case):
    try:
        arrays = [np.asarray(v) for v in run(case)]
    except Exception as error:
        return repr(error)[-600:]
    return [[a.dtype.name, a.shape, [float("%.6g" % n) for n in a.ravel()]] for a in arrays]

(tf.random.set_seed if tf.executing_eagerly() else tf.set_random_seed)(0)
print(json.dumps([described(case) for case in model.CASES]))
"""


def source():
    cases = "".join(f"    lambda x: {case},\n" for case in EXACT + RANDOM)
    return f"{HEADER}\nCASES = [\n{cases}]\n"
