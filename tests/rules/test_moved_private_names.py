from tests.projects import migrate


def test_a_name_that_left_its_private_module_gets_its_public_spelling(tmp_path):
    source = """
        import tensorflow as tf
        from tensorflow.python.ops import control_flow_ops
        from tensorflow.python.ops.array_ops import stack

        def count(test, step, x):
            return stack(control_flow_ops.while_loop(test, step, [tf.abs(x)]))
    """
    text = migrate(tmp_path, source).text
    assert "return tf.stack(tf.while_loop(test, step, [tf.abs(x)]))" in text
    assert "tensorflow.python" not in text


def test_the_class_of_tensors_has_left_its_module_too(tmp_path):
    source = """
        from tensorflow.python.framework import ops

        def is_computed(x):
            return isinstance(x, (ops.Tensor, ops.IndexedSlices, ops.Operation))
    """
    assert "(tf.Tensor, tf.IndexedSlices, ops.Operation)" in migrate(tmp_path, source).text


def test_a_generated_op_loses_the_underscore_of_early_versions(tmp_path):
    source = """
        from tensorflow.python.ops import gen_nn_ops

        def guided(grad, x):
            return gen_nn_ops._relu_grad(grad, x), gen_nn_ops._op_def_library
    """
    assert "gen_nn_ops.relu_grad(grad, x), gen_nn_ops._op_def" in migrate(tmp_path, source).text
