"""An unknown library under a scope is assumed to create no variables, if a run will test that."""

import pytest

from tests.projects import migrate, write
from tfmigrate_rl import api

MODEL = """
    import tensorflow as tf
    import {library}


    def head(x):
        with tf.variable_scope("head", reuse=tf.AUTO_REUSE):
            {library}.stamp("head")
            return tf.layers.dense(x, 2, name="out")
"""


def refusals(result):
    return {each.refusal.name for each in result.findings if each.refusal}


def test_it_is_offered_and_never_written_unverified(tmp_path):
    write(tmp_path, MODEL.format(library="stopwatch"))
    offered = migrate(tmp_path)
    assert offered.files and [note.library for note in offered.plan.notes] == ["stopwatch"]
    done = api.rewrite(tmp_path, verify=False)
    assert not done.files and "untested-assumption" in refusals(done)


@pytest.mark.tensorflow
@pytest.mark.exhaustive
@pytest.mark.parametrize(("library", "is_written"), [("rich", True), ("stopwatch", False)])
def test_a_stand_in_for_the_library_settles_nothing(tmp_path, library, is_written):
    source = MODEL.format(library=library).replace('stamp("head")', "get_console()")
    assert bool(api.rewrite(write(tmp_path, source)).files) == is_written


@pytest.mark.parametrize(("library", "is_written"), [("gtimer", True), ("tensorlayer", False)])
def test_a_known_library_needs_no_assumption(tmp_path, library, is_written):
    done = api.rewrite(write(tmp_path, MODEL.format(library=library)), verify=False)
    assert (bool(done.files), "foreign-code" in refusals(done)) == (is_written, not is_written)
