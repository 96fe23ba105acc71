"""Operations of TF1 for which TF2 has no exact match."""

from __future__ import annotations

from typing import Any

import tensorflow as tf


def where_rows(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Any:
    """`tf.where`, but a vector condition chooses whole rows."""
    if x is None:
        return tf.where(condition, name=name)
    return tf.raw_ops.Select(condition=condition, x=x, y=y, name=name)


def divide_by_dtype(x: Any, y: Any, name: str | None = None) -> Any:
    """Floor division for integers, and true division for floats."""
    x = tf.convert_to_tensor(x)
    y = tf.convert_to_tensor(y, x.dtype)
    return (tf.math.floordiv if x.dtype.is_integer else tf.realdiv)(x, y, name=name)


def batch_gather(params: Any, indices: Any, name: str | None = None) -> Any:
    """Gathers along the last axis of `indices`, and takes the axes before it as the batch."""
    indices = tf.convert_to_tensor(indices)
    return tf.gather(params, indices, batch_dims=indices.shape.rank - 1, name=name)


def clip_by_average_norm(t: Any, clip_norm: Any, name: str | None = None) -> Any:
    """The norm that is limited is that of `t`, divided by its size."""
    t = tf.convert_to_tensor(t)
    return tf.clip_by_norm(t, clip_norm * tf.cast(tf.size(t), t.dtype), name=name)


def unpacked(results: Any) -> Any:
    """A lone result without the list around it."""
    is_alone = type(results) in (list, tuple) and len(results) == 1
    return results[0] if is_alone else results


def printed(
    input_: Any,
    data: Any,
    message: str | None = None,
    first_n: int | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Any:
    """`input_`, with `data` printed to stderr whenever it is computed."""
    options = {"message": message or "", "first_n": first_n, "summarize": summarize}
    return tf.raw_ops.Print(input=input_, data=list(data), name=name, **options)


def resize_images(
    images: Any, size: Any, method: str | int = "bilinear", align_corners: bool = False
) -> Any:
    """`resampled`, but images of that size already keep their dtype."""
    images, wanted = tf.convert_to_tensor(images), tf.get_static_value(tf.cast(size, tf.int32))
    if wanted is not None and images.shape.rank and images.shape[-3:-1].as_list() == list(wanted):
        return images
    return resampled(images, size, method, align_corners)


def resampled(
    images: Any,
    size: Any,
    method: str | int = "bilinear",
    align_corners: bool = False,
    half_pixel_centers: bool = False,
) -> Any:
    """Samples at the corners of pixels. `tf.image.resize` samples at their centres."""
    images = tf.convert_to_tensor(images)
    if images.shape.rank == 3:
        return resampled(images[None], size, method, align_corners, half_pixel_centers)[0]
    options = {"images": images, "size": size, "align_corners": align_corners}
    if method in ("area", 3):
        return tf.raw_ops.ResizeArea(**options)
    resize = tf.raw_ops.ResizeBicubic if method in ("bicubic", 2) else tf.raw_ops.ResizeBilinear
    if method in ("nearest", 1):
        resize = tf.raw_ops.ResizeNearestNeighbor
    return resize(half_pixel_centers=half_pixel_centers, **options)


@tf.keras.utils.register_keras_serializable("tf2_support")
def steep_hard_sigmoid(x: Any) -> Any:
    """The `hard_sigmoid` of Keras 2. That of Keras 3 has a slope of 1/6."""
    return tf.clip_by_value(0.2 * x + 0.5, 0.0, 1.0)


class Dropout(tf.keras.layers.Dropout):
    """Unlike Keras's, it has a default rate, and `training` may be a tensor."""

    def __init__(self, rate: Any = 0.5, *args: Any, **options: Any) -> None:
        super().__init__(rate, *args, **options)

    def call(self, inputs: Any, training: Any = False) -> Any:
        rate = self.rate * tf.cast(False if training is None else training, inputs.dtype)
        return tf.nn.dropout(inputs, rate, self.noise_shape, self.seed)


def accuracy(predictions: Any, labels: Any, weights: Any = None) -> Any:
    right = tf.cast(tf.equal(predictions, labels), tf.float32)
    weights = tf.ones_like(right) * (1.0 if weights is None else weights)
    return tf.reduce_sum(right * weights) / tf.reduce_sum(weights)


def analyze_vars(variables: Any, print_info: bool = False) -> tuple[int, int]:
    """How many numbers the variables hold, and how many bytes."""
    lines, size, space = ["---------", "Variables: name (type shape) [size]", "---------"], 0, 0
    for each in variables:
        count, shape = each.shape.num_elements(), "x".join(map(str, each.shape))
        size, space = size + count, space + count * each.dtype.size
        lines.append(
            f"{each.name} ({each.dtype.name} {shape}) [{count}, bytes: {count * each.dtype.size}]"
        )
    lines += [f"Total size of variables: {size}", f"Total bytes of variables: {space}"]
    if print_info:
        print("\n".join(lines))
    return size, space


def other_gradients(registered_names: dict[str, str]) -> Any:
    """In a traced function, ops of these types get the gradients that have these names."""
    return tf.no_op().graph.gradient_override_map(registered_names)
