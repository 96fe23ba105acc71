"""Each format is read back as its consumers read it."""

import json
import os
import re
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

import jsonschema
import junitparser
import pytest

from tests.commands import GONE, NATIVE, PAIR, SPELLING, report, run
from tests.projects import write
from tfmigrate_rl import __version__

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

SARIF = json.loads((Path(__file__).parent / "data" / "sarif-schema-2.1.0.json").read_bytes())
FORMATS = ("text", "json", "github", "sarif", "junit")
ODD = '[bold]{0} <a&b> "é" 100%0A,x::y :smile: [a](b).py'
# An error message that quotes it.
QUOTING = "import tensorflow  # tfmigrate: ignore[{0}<b>%0A&é]\n"


@pytest.fixture
def project():
    broken = "import tensorflow\ndef (\n"
    write(".", {"a.py": SPELLING, "b.py": GONE, "broken.py": broken, "done.py": NATIVE})


def output(name, *flags):
    return run("check", ".", "--format", name, *flags).stdout_bytes


def sarif(*flags):
    log = json.loads(output("sarif", *flags))
    jsonschema.validate(log, SARIF, format_checker=jsonschema.FormatChecker())
    return log["runs"][0]


def annotations():
    commands = output("github").decode().splitlines()
    parts = (re.fullmatch(r"::error (.*?)::(.*)", line).groups() for line in commands)
    return [
        (
            {k: unquote(v) for k, v in (each.split("=", 1) for each in keys.split(","))},
            unquote(text),
        )
        for keys, text in parts
    ]


def cases():
    (suite,) = junitparser.JUnitXml.fromstring(output("junit"))
    return suite, list(suite)


def where(location):
    place = location["physicalLocation"]
    name = os.fsdecode(unquote_to_bytes(place["artifactLocation"]["uri"]))
    return name, place["region"]["startLine"]


@pytest.mark.parametrize("name", FORMATS)
def test_the_exit_code_does_not_depend_on_the_format(project, name):
    codes = [run("check", path, "--format", name).exit_code for path in ("done.py", "a.py", ".")]
    assert codes == [0, 1, 2]


def test_json(project):
    document = report(".")
    assert (document["version"], document["tool_version"]) == (1, __version__)
    fixable, declined = document["findings"]
    assert fixable == {
        "path": "a.py",
        "line": 5,
        "code": "TFM401",
        "message": "`tf.log` is now `tf.math.log`",
        "fixable": True,
        "refusal": None,
        "held_by": None,
    }
    assert (declined["fixable"], list(declined["refusal"])) == (False, ["name", "why", "remedy"])
    assert [(each["path"], each["line"]) for each in document["errors"]] == [("broken.py", 2)]
    assert document["changes"] == [
        {"files": ["a.py"], "form": "plain", "obstacle": None, "verdict": None, "models": []}
    ]


def test_sarif_is_valid(project):
    log = sarif()
    results = [(each["ruleId"], *where(each["locations"][0])) for each in log["results"]]
    assert results == [("TFM401", "a.py", 5), ("TFM901", "b.py", 5)]
    assert {"TFM401", "TFM901"} < {rule["id"] for rule in log["tool"]["driver"]["rules"]}
    for rule in log["tool"]["driver"]["rules"]:
        full = rule["fullDescription"]["text"]
        assert full.startswith(rule["shortDescription"]["text"]) and len(full) <= 1024
    (invocation,) = log["invocations"]
    assert not invocation["executionSuccessful"]
    assert where(invocation["toolExecutionNotifications"][0]["locations"][0]) == ("broken.py", 2)


def test_sarif_is_valid_with_no_finding_and_with_a_tied_one():
    assert sarif()["results"] == []
    write(".", PAIR)
    (result,) = sarif("--exclude", "agent.py")["results"]
    assert where(result["relatedLocations"][0]) == ("agent.py", 7)


def test_github(project):
    assert [(keys["file"], keys["line"], keys["title"]) for keys, _ in annotations()] == [
        ("a.py", "5", "tfmigrate-rl TFM401"),
        ("b.py", "5", "tfmigrate-rl TFM901"),
        ("broken.py", "2", "tfmigrate-rl error"),
    ]


def test_junit(project):
    suite, found = cases()
    assert (suite.tests, suite.failures, suite.errors) == (4, 2, 1)
    assert {case.classname: [type(each).__name__ for each in case.result] for case in found} == {
        "a.py": ["Failure"],
        "b.py": ["Failure"],
        "broken.py": ["Error"],
        "done.py": [],
    }


@pytest.mark.parametrize("is_styled", [False, True])
def test_a_path_that_looks_like_markup_stays_text(monkeypatch, is_styled):
    monkeypatch.setenv("FORCE_COLOR", "1" * is_styled)
    monkeypatch.setenv("TERM", "xterm")
    write(".", {ODD: SPELLING})
    assert f"{ODD}:5: " in output("text").decode()
    assert (b"\x1b[" in output("text")) == is_styled
    assert report(".")["findings"][0]["path"] == ODD
    assert [keys["file"] for keys, _ in annotations()] == [ODD]
    assert where(sarif()["results"][0]["locations"][0]) == (ODD, 5)
    assert [case.classname for case in cases()[1]] == [ODD]


def test_a_message_that_looks_like_markup_stays_text():
    write(".", QUOTING)
    quoted = "{0}<b>%0A&é"
    assert quoted in report(".")["errors"][0]["message"]
    assert quoted in annotations()[0][1]
    assert quoted in cases()[1][0].result[0].message
    (notification,) = sarif()["invocations"][0]["toolExecutionNotifications"]
    assert quoted in notification["message"]["text"].format()


def test_sarif_makes_no_link_of_a_message():
    partitioned = PAIR["agent.py"].replace("reuse=tf.AUTO_REUSE", "partitioner=x")
    write(".", {"layers.py": PAIR["layers.py"], "[a](1).py": partitioned})
    assert r"is tied to \[a\](1).py:7" in sarif()["results"][-1]["message"]["text"]


def test_controls_in_a_path_reach_no_terminal_or_parser():
    name = os.fsdecode(b"a\n::warning::\x1b[2J\r\xff.py")
    write(".", {name: SPELLING})
    assert output("text").startswith(rb"a\n::warning::\x1b[2J\r\udcff.py:5: ")
    assert len(annotations()) == len(cases()[1]) == 1
    assert report(".")["findings"][0]["path"] == where(sarif()["results"][0]["locations"][0])[0]
    assert report(".")["findings"][0]["path"] == name
