import json
from pathlib import Path

import pytest

from tests.commands import GONE, NATIVE, SPELLING, documented, report, run, settings, texts
from tests.projects import write
from tfmigrate_rl import api

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


@pytest.fixture(autouse=True)
def project(in_an_empty_folder):
    write("src", {"a.py": SPELLING, "b.py": GONE})


def test_the_documented_example_runs(capsys):
    exec(documented("Python API", "python"), {})
    assert capsys.readouterr() == ("a.py 5 TFM401\nb.py 5 TFM901\n", "")


def test_check_agrees_with_the_command():
    settings('ignore = ["TFM9"]')
    result = api.check([Path("src")])
    assert (result.exit_code, json.loads(result.render("json"))) == (1, report("src"))
    run("check", "src", "--baseline", "known.json", "--update-baseline")
    assert api.check("src", baseline="known.json").exit_code == 0


def test_diff_gives_what_rewrite_writes(tmp_path):
    planned = api.diff("src")
    assert planned.files == {tmp_path / "src" / "a.py": NATIVE.encode()}
    assert texts()["src/a.py"] == SPELLING
    done = api.rewrite("src", verify=False)
    assert (done.files, texts()["src/a.py"]) == (planned.files, NATIVE)
    assert (done.exit_code, [finding.path.name for finding in done.findings]) == (1, ["b.py"])
    assert "no git repository" in done.warnings[0]


def test_a_bad_file_is_in_the_result():
    write("src", {"c.py": "import tensorflow\ndef (\n"})
    result = api.check("src")
    assert (result.exit_code, len(result.findings)) == (2, 2)
    assert result.errors[0].startswith("src/c.py:2: ")


def test_verify_gives_the_outcome():
    write(".", {"old/a.py": "x = 1\n", "new/a.py": "x = 2\n"})
    outcome = api.verify("old", "new")
    assert outcome.verdict is api.Verdict.UNVERIFIED and "no model" in outcome.reason


@pytest.mark.parametrize(
    ("paths", "options", "message"),
    [
        ("absent", {}, "absent: does not exist"),
        ([], {}, "no path"),
        ("src", {"ignore": "TFM401"}, "array of strings"),
        ("src", {"jobs": 0}, "above 0"),
        ("src", {"add": ["legs"]}, "unknown value legs"),
        ("src", {"python": Path("no-such-python")}, "no-such-python"),
    ],
)
def test_a_bad_argument_raises_the_one_exception(paths, options, message):
    with pytest.raises(api.SetupError, match=message):
        api.check(paths, api.Options(**options))
