"""What the verifier reads of the project's own calls. Nothing is run."""

import pytest

from tests.projects import clean
from tfmigrate_rl.verify.finding.call_sites import CallSites
from tfmigrate_rl.verify.finding.discovery import works_at_import
from tfmigrate_rl.verify.reading.code import Code

NET = "class Net:\n    def __init__(self, size, deep=False):\n        pass\n"


def facts(main, **others):
    texts = {"net": NET, "main": "from net import Net\n" + clean(main), **others}
    code = Code({f"{name}.py": clean(text).encode() for name, text in texts.items()}, "project")
    return CallSites(code, works_at_import).of("net.py", code.definitions("net.py")["Net"])


def sizes(main, **others):
    return [site.get("size") for site in facts(main, **others)["members"][""]["sites"]]


ARGPARSE = """
    import argparse
    def options():
        parser = argparse.ArgumentParser()
        parser.add_argument("-s", "--net-size", type=int, default="12")
        return parser.parse_args()
    def main(args):
        Net(args.net_size)
    main(options())
"""
FIELD = """
    class Agent:
        def __init__(self, width):
            self.width = width * 2
        def build(self):
            return Net(self.width)
    Agent(6)
"""


@pytest.mark.parametrize(
    "main",
    [
        "width = 3\nwidth = width * 4\nNet(width)",
        "def build(width=12):\n    return Net(size=width)",
        "def build(width=1):\n    return Net(width)\nbuild(12)",
        "SETTINGS = {'size': 1}\nSETTINGS['size'] = 12\nNet(**SETTINGS)",
        "class Config:\n    size = 12\nNet(Config.size)",
        "class Config:\n    def __init__(self, n):\n        self.size = n\nNet(Config(12).size)",
        "import settings\nNet(settings.SIZES[1])",
        "from settings import *\n_, width = SIZES\nNet(width)",
        "import tensorflow as tf\ntf.app.flags.DEFINE_integer('n', 12, '')\n"
        "FLAGS = tf.app.flags.FLAGS\nNet(FLAGS.n)",
        "if 1:\n\tprint 'Python 2', \\\n\t\t2\n        Net(12)",
        ARGPARSE,
        FIELD,
    ],
)
def test_an_argument_is_followed_to_its_value(main):
    assert sizes(main, settings="SIZES = (3, 12)") == [{"value": 12}]


@pytest.mark.parametrize(
    "main",
    [
        "for width in range(3):\n    Net(width)",
        "width = 1\nwhile True:\n    Net(width)\n    width += 1",
        "widths = []\nwidths.append(input())\nNet(widths)",
        "import data\nNet(data.download())",
        "def f(n):\n    return f(n)\nNet(f(1))",
        "Net(9 ** 9 ** 9)",
        "import tensorflow as tf\nNet(tf.contrib.layers.xavier_initializer())",
        "class Other:\n    pass\nNet = Other\nNet(3)",
    ],
)
def test_what_the_source_does_not_say_is_left_to_guesses(main):
    assert sizes(main) == []


@pytest.mark.parametrize(
    ("main", "is_repeated"),
    [
        ("Net(1)", False),
        ("def main(_):\n    Net(1)", False),
        ("def build():\n    return Net(1)\nbuild()", False),
        ("Net(1), Net(2)", True),
        ("[Net(n) for n in (1, 2)]", True),
        ("def build():\n    return Net(1)\nbuild(), build()", True),
        ("def build():\n    return Net(1)", True),
        ("Net(1)\nKINDS = {'net': Net}", True),
        ("Net(1)\nclass Wide(Net):\n    pass", True),
        ("", True),
    ],
)
def test_whether_a_second_one_may_be_made(main, is_repeated):
    assert facts(main)["repeated"] is is_repeated


def test_a_module_that_only_tries_itself_out_is_a_library():
    guarded = "if __name__ == '__main__':\n    Net(1)"
    assert facts("", net=NET + guarded)["repeated"]
    assert not facts(guarded)["repeated"]


def test_two_programs_that_make_one_each_make_no_second():
    assert not facts("Net(1)", other="import net\nnet.Net(2)")["repeated"]


def test_a_function_of_a_module_is_passed_as_each_side_has_it():
    (size,) = sizes("def width():\n    pass\nnet = Net(width)")
    assert size == {"definition": ["main.py", "width"]}


def test_a_flag_is_fixed_only_if_no_caller_can_change_it():
    assert facts("Net(1)")["members"][""]["fixed"]["deep"] == []
    assert "deep" not in facts(ARGPARSE.replace("Net(", "Net(1, "))["members"][""]["fixed"]


@pytest.mark.parametrize(
    ("imported", "works"), [("Net as Agent", True), ("Net; from gym import Agent", False)]
)
def test_a_script_may_call_its_agent_by_another_name(imported, works):
    main = f"from net import {imported}\nagent = Agent(1)\nwhile True:\n    agent.learn()\n"
    code = Code({"net.py": NET.encode(), "main.py": main.encode()}, "project")
    assert works_at_import(code, "main.py") is works
