import ast
import contextlib

import pytest
from pyflakes import checker, messages

from benchmarks.session_programs.judging.plainness import machinery
from benchmarks.session_programs.judging.printed import first_difference
from benchmarks.session_programs.judging.trial import Judge, Outcome
from benchmarks.session_programs.writing.generate import generate

ADDS_ONE = """
import tensorflow as tf

@tf.function
def add_one(x):
    {}
    return x + 1.0

print("sum", add_one(tf.constant(2.0)).numpy())
"""


@pytest.fixture(scope="module")
def judge(tf1_python):
    with contextlib.closing(Judge(tf1_python)) as judge:
        yield judge


def test_each_seed_gives_its_own_program_every_time():
    programs = [generate(seed).files for seed in range(10)]
    assert programs == [generate(seed).files for seed in range(10)]
    assert len({files["main.py"] for files in programs}) == 10


def test_programs_define_all_that_they_use():
    faults = [
        (seed, str(message))
        for seed in range(40)
        for text in generate(seed).files.values()
        for message in checker.Checker(ast.parse(text)).messages
        if not isinstance(message, messages.UnusedVariable)
    ]
    assert faults == []


@pytest.mark.parametrize(
    ("new", "same"),
    [
        ("loss 2.0001 [[1.0\n -3e-06]]", True),
        ("loss 2.001 [[1. 0.]]", False),
        ("loss -2.0 [[1. 0.]]", False),
        ("loss nan [[1. 0.]]", False),
        ("loss 2.0 [1. 0.]", False),
        ("loss tf.Tensor(2.0) [[1. 0.]]", False),
        ("loss 2.0", False),
    ],
)
def test_only_rounding_and_layout_may_differ(new, same):
    assert (first_difference("loss 2.0 [[1. 0.]]", new) == "") is same


def test_machinery_counts_in_code_only():
    source = '"""No tf.Graph."""\n# No ContextVar.\nslopes = tf.gradients(y, x)\n'
    assert machinery([source]) == ["tf.gradients"]


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    ("statement", "outcome"),
    [
        ("pass", Outcome.PLAIN),
        ("x *= 2", Outcome.WRONG),
        ("raise KeyError", Outcome.WRONG),
        ("tf.gradients(x, x)", Outcome.NOT_PLAIN),
        ("x += float(tf.executing_eagerly())", Outcome.NOT_PLAIN),
    ],
)
@pytest.mark.tf1
def test_the_judge_tells_migrations_apart(judge, tmp_path, statement, outcome):
    (tmp_path / "main.py").write_text(ADDS_ONE.format(statement))
    assert judge.try_migration(tmp_path, "sum 3.0\n").outcome is outcome


@pytest.mark.tensorflow
@pytest.mark.tf1
@pytest.mark.parametrize("seed", [1, 2])
def test_a_generated_program_prints_what_it_did_on_tf1(judge, tmp_path, seed):
    trial = judge.try_program(generate(seed).files, tmp_path)
    assert trial.outcome in (Outcome.PLAIN, Outcome.NOT_PLAIN), trial.detail
