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


def test_summaries_of_one_name_from_two_functions_stay_two_series(tmp_path):
    names = ["scalar_summary", "merge_summaries", "SummaryWriter", "read_events"]
    (tmp_path / "tf2_support.py").write_text(bundle.render(names))
    code = """
        import glob
        from tf2_support import SummaryWriter, merge_summaries, read_events, scalar_summary
        with SummaryWriter("logs") as writer:
            writer.add_summary(merge_summaries([scalar_summary("r", x) for x in (1.0, 2.0)]), 5)
        events = read_events(glob.glob("logs/*")[0])
        print([(v.tag, v.simple_value) for e in events for v in e.summary.value])
    """
    assert run_python(tmp_path, code) == "[('r', 1.0), ('r_1', 2.0)]\n"
