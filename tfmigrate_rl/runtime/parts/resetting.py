"""Give a weight of a Keras layer new initial values."""

from __future__ import annotations

from typing import Any


def reset_weight(layer: Any, weight: Any) -> None:
    """Draw `weight` afresh from the initializer that `layer`, or a layer inside it, has for it."""
    layers = [layer]
    for owner in layers:
        layers += getattr(owner, "layers", []) + ([owner.cell] if hasattr(owner, "cell") else [])
        for attribute in [name for name in vars(owner) if name.endswith("_initializer")]:
            name = attribute.removesuffix("_initializer")
            if any(getattr(owner, each, None) is weight for each in (name, f"{name}_kernel")):
                start = getattr(owner, attribute)
                if hasattr(start, "get_config"):
                    # An unseeded initializer repeats its first draw, and a copy of it does not.
                    start = type(start).from_config(start.get_config())
                weight.assign(start(weight.shape, dtype=weight.dtype))
                if name == "bias" and getattr(owner, "unit_forget_bias", False):
                    values = weight.numpy()
                    values[owner.units : 2 * owner.units] = 1
                    weight.assign(values)
                return
    raise ValueError(f"{layer.name} has no initializer for {weight.name}")
