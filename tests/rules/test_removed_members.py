"""What TensorFlow 2 has lost is mended or reported, and code that is right for it is left alone."""

import pytest

from tests.projects import clean, migrate, run_python, write

HEADER = "import tensorflow as tf\n\n"
TABLE = "tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([0], [1]), -1)"
GONE = {
    "data = tf.data.Dataset.range(5).batch(2)\nprint(data.output_shapes)": "element-spec",
    "data = tf.data.TextLineDataset([])\nprint(data.output_types)": "element-spec",
    "x = tf.ones(2) * 2\nprint(x.op)": "eager-tensor",
    "x = tf.nn.relu([1.0])\nprint(x.name)": "eager-tensor",
    f"table = {TABLE}\nprint(table.initializer)": "removed-member",
    "spec = tf.DeviceSpec()\nspec.merge_from(spec)": "removed-member",
    "kind = tf.TensorSpec([])\ntf.OptionalSpec(value_structure=kind)": "no-rewrite",
}
RIGHT = clean("""
    import tensorflow as tf

    @tf.function
    def traced(x):
        doubled = tf.ones(2) * x
        print(doubled.name, doubled.op.type, doubled.graph)
        return doubled

    def size_of(dimension):
        return dimension.value

    weight, x = tf.Variable(1.0, name="w"), tf.ones([2, 3])
    data, square = tf.data.Dataset.range(5), tf.function(tf.square)
    print(weight.name, x.device, x.dtype.name, data.element_spec, traced(weight), square.name)
    print(size_of(x.shape.dims[0]), tf.math.top_k(x, 1, True, tf.int64), tf.as_dtype("int32").name)
    with tf.Graph().as_default():
        print(tf.ones(2).op.name)
""")


@pytest.mark.parametrize(("code", "refusal"), GONE.items())
def test_it_is_a_finding_at_its_line(tmp_path, code, refusal):
    findings = migrate(tmp_path, HEADER + code).plan.findings
    assert [(each.line, each.refusal.name) for each in findings] == [(4, refusal)]


def test_code_that_is_right_for_tf2_has_no_finding(tmp_path):
    result = migrate(tmp_path, RIGHT)
    assert (result.plan.findings, result.files) == ([], {})


@pytest.mark.tensorflow
def test_just_those_fail_on_tf2(tmp_path):
    failures = f"""
        for code in {[*GONE, RIGHT]!r}:
            try:
                exec({HEADER!r} + code, {{}})
            except (AttributeError, TypeError):
                print("fails")
            else:
                print("runs")
    """
    lines = run_python(write(tmp_path, {}), failures).splitlines()
    assert [x for x in lines if x in ("fails", "runs")] == ["fails"] * len(GONE) + ["runs"]


def test_a_dimension_is_followed_into_and_out_of_functions(tmp_path):
    files = {
        "sizes.py": """
            import tensorflow as tf

            def width(dimension):
                return dimension.value

            def depth(shape):
                return shape[-1].value

            def shape_of(x):
                return x.get_shape()
        """,
        "model.py": """
            import tensorflow as tf
            from sizes import depth, shape_of, width

            x = tf.ones([2, 3])
            print(width(x.shape[1]), depth(shape=shape_of(x)), shape_of(x)[0].value)
        """,
    }
    result = migrate(tmp_path, files)
    assert result.files == {name: clean(text).replace(".value", "") for name, text in files.items()}


def test_a_tf_that_nothing_imports_is_still_tf1(tmp_path):
    code = "import tensorflow\n\ndef run(sess):\n    return sess.run(tf.log(tf.ones(2)))\n"
    result = migrate(tmp_path, code)
    assert not result.files
    assert any("tf.log, where nothing imports" in each.message for each in result.plan.findings)
