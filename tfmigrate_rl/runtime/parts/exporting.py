"""A SavedModel from traced functions."""

from __future__ import annotations

from typing import Any

import tensorflow as tf


def simple_save(session: Any, export_dir: str, inputs: Any, outputs: Any) -> None:
    """`inputs` has specs and `outputs` traced functions, each by its name in the signature."""

    @tf.function(autograph=False)
    def serve(**given: Any) -> Any:
        values = {id(inputs[name]): value for name, value in given.items()}
        return {
            name: function(**{k: values.get(id(spec)) for k, spec in function.input_spec.items()})
            for name, function in outputs.items()
        }

    specs = {name: tf.TensorSpec(x.shape, x.dtype, name) for name, x in inputs.items()}
    model, signature = tf.Module(), serve.get_concrete_function(**specs)
    model.weights = list(signature.variables)
    tf.saved_model.save(model, export_dir, signature)
