"""The binder and the unpacking agree with what Python does with the same code."""

import ast

import pytest

from tfmigrate_rl.analysis.arguments import argument, bind, defaults
from tfmigrate_rl.analysis.evaluation.containers import Items


def parsed(source):
    return ast.parse(source, mode="eval").body


def values(expressions):
    return {name: ast.literal_eval(node) for name, node in expressions.items()}


@pytest.mark.parametrize("call", ["f(1, 2, 3)", "f(1, c=3, b=2)", "f(c=3, a=1, b=2)"])
def test_arguments_go_to_the_parameters_that_python_fills(call):
    expected = eval(call, {"f": lambda a, b, c: {"a": a, "b": b, "c": c}})
    assert values(bind(parsed(call), ["a", "b", "c"])) == expected
    assert argument(parsed(call), "b", 1).value == expected["b"]


@pytest.mark.parametrize("call", ["f(*rest)", "f(1, 2)", "f(**one, **other)"])
def test_a_call_whose_arguments_cannot_be_placed_is_not_bound(call):
    assert bind(parsed(call), ["a"]) is None


def test_an_argument_that_is_not_spelled_out_is_none():
    assert argument(parsed("f(1, **rest)"), "b", 1) is None
    assert argument(parsed("f(1)"), "a") is None


def test_defaults_belong_to_the_last_positional_parameters_and_to_their_keywords():
    function = parsed("lambda a, b=1, /, c=2, *rest, d, e=3: None")
    assert values(defaults(function.args)) == {"b": 1, "c": 2, "e": 3}


@pytest.mark.parametrize("targets", ["a, b", "*a, b", "a, *b", "a, *b, c"])
@pytest.mark.parametrize("count", range(5))
def test_items_are_unpacked_as_python_unpacks_them(targets, count):
    items, names = [*range(count)], {}
    try:
        exec(f"{targets} = {items}", {}, names)
    except ValueError:
        expected = None
    else:
        expected = [*names.values()]
    assert Items(items).unpacked(parsed(f"[{targets}]").elts, list) == expected
    assert Items(items, exact=False).unpacked(parsed(f"[{targets}]").elts, list) is None
