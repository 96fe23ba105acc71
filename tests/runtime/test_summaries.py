"""The summary writer of the added module."""

import pytest

from tests.projects import run_python
from tfmigrate_rl.runtime import bundle


@pytest.mark.tensorflow
def test_one_summary_may_repeat_a_tag(tmp_path):
    (tmp_path / "tf2_support.py").write_text(bundle.render(["Summary", "SummaryWriter"]))
    code = """
        import glob, tensorflow as tf
        from tf2_support import Summary, SummaryWriter
        writer = SummaryWriter("logs")
        writer.add_summary(Summary([Summary.Value(tag="r", simple_value=x) for x in (1, 2)]), 5)
        writer.close()
        events = tf.compat.v1.train.summary_iterator(glob.glob("logs/*")[0])
        print([(e.step, v.tag, v.simple_value) for e in events for v in e.summary.value])
    """
    assert run_python(tmp_path, code) == "[(5, 'r', 1.0), (5, 'r', 2.0)]\n"
