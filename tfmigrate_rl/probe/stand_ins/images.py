"""Rough forms of the functions that turn a game's screen into a model's input.

They give the real ones' shapes and types, so that the code after them works on true arrays.
"""

import functools
from typing import Any, Callable, Dict

import numpy as np

from .unknown import Unknown

# OpenCV's own numbers for its conversions.
TO_GREY = {"COLOR_BGR2GRAY": 6, "COLOR_RGB2GRAY": 7}
TO_COLOUR = {"COLOR_BGR2RGB": 4, "COLOR_RGB2BGR": 4}


def _sampled(image: Any, height: float, width: float) -> Any:
    sizes = zip(image.shape, (int(height), int(width)))
    rows, columns = (np.arange(wanted) * size // wanted for size, wanted in sizes)
    return image[rows][:, columns]


def _as_floats(image: Any) -> Any:
    return image / 255.0 if image.dtype == np.uint8 else image.astype(float)


def _cv2_resize(src: Any, dsize: Any, *_: Any, **__: Any) -> Any:
    image = _sampled(src, dsize[1], dsize[0])
    return image[:, :, 0] if image.shape[2:] == (1,) else image


def _cv2_convert(src: Any, code: int) -> Any:
    if code in TO_GREY.values():
        return src.mean(axis=2).astype(src.dtype)
    if code not in TO_COLOUR.values():
        raise ValueError(code)
    return src[:, :, ::-1].copy()


def _cv2_threshold(src: Any, thresh: float, maxval: float, *_: Any, **__: Any) -> Any:
    return thresh, np.where(src > thresh, maxval, 0).astype(src.dtype)


def _skimage_resize(image: Any, output_shape: Any, *_: Any, **options: Any) -> Any:
    image = _sampled(image, *output_shape[:2])
    if len(output_shape) > 2:
        image = np.atleast_3d(image)
        image = image[:, :, np.arange(output_shape[2]) % image.shape[2]]
    return image.astype(float) if options.get("preserve_range") else _as_floats(image)


def _skimage_grey(rgb: Any) -> Any:
    return _as_floats(rgb).mean(axis=-1) if rgb.ndim > 2 else rgb


def _scipy_resize(arr: Any, size: Any, *_: Any, **__: Any) -> Any:
    return _sampled(arr, *size[:2]).astype(np.uint8)


FUNCTIONS: Dict[str, Dict[str, Callable[..., Any]]] = {
    "cv2": {"resize": _cv2_resize, "cvtColor": _cv2_convert, "threshold": _cv2_threshold},
    "skimage.color": {"rgb2gray": _skimage_grey, "rgb2grey": _skimage_grey},
    "skimage.transform": {"resize": _skimage_resize},
    "scipy.misc": {"imresize": _scipy_resize},
}


def modules() -> Dict[str, Dict[str, Any]]:
    """The names in each module."""
    found: Dict[str, Dict[str, Any]] = {
        module: {name: _or_unknown(module + "." + name, each) for name, each in own.items()}
        for module, own in FUNCTIONS.items()
    }
    found["cv2"].update(TO_GREY, **TO_COLOUR)
    return dict(found, skimage={}, scipy={})


@functools.lru_cache(maxsize=None)
def _unknown(name: str) -> Unknown:
    return Unknown(name)


def _or_unknown(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        if args and isinstance(args[0], np.ndarray) and args[0].dtype != object:
            try:
                return function(*args, **kwargs)
            except (TypeError, ValueError, IndexError, ZeroDivisionError):
                pass  # a use that the rough form does not know
        return _unknown(name)(*args, **kwargs)

    return call
