"""Baselines, reports, settings and journals of the earlier release. See `data/README.md`."""

import json
from pathlib import Path

import pytest

from tests.commands import report, run
from tfmigrate_rl.settings.pyproject import find_config

# These hold text for people, which may be reworded.
PROSE = {"message", "why", "remedy", "tool_version"}


@pytest.fixture
def gated(data, monkeypatch):
    monkeypatch.chdir(data / "gated")
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)


def assert_holds(new, old, place="report"):
    """`new` has each key of `old` with the same value, and may have more."""
    assert type(new) is type(old), place
    if isinstance(old, dict):
        for key, value in old.items():
            assert key in new, f"{place} has lost {key}"
            if key in PROSE:
                assert isinstance(new[key], str) and new[key], f"{place}.{key}"
            else:
                assert_holds(new[key], value, f"{place}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), place
        for index, pair in enumerate(zip(new, old, strict=True)):
            assert_holds(*pair, f"{place}[{index}]")
    else:
        assert new == old, place


def test_the_baseline_still_covers_its_findings_and_no_new_one(gated):
    Path("broken.py").unlink()
    known = report(".")
    assert (known["exit_code"], known["findings"], known["summary"]["baselined"]) == (0, [], 5)

    with Path("losses.py").open("a") as file:
        file.write("\n\ndef spread(x):\n    return tf.rsqrt(x)\n")
    assert [(each["path"], each["line"]) for each in report(".")["findings"]] == [("losses.py", 15)]


def test_the_baseline_is_written_again_byte_for_byte(gated):
    Path("broken.py").unlink()
    stored = Path("baseline.json").read_bytes()
    Path("baseline.json").unlink()
    assert run("check", ".", "--update-baseline").exit_code == 0
    assert Path("baseline.json").read_bytes() == stored


def test_the_report_has_every_key_with_the_same_value(data, gated):
    assert_holds(report(".", "--no-baseline"), json.loads((data / "report.json").read_text()))


@pytest.mark.tensorflow
def test_so_has_the_report_of_a_verified_change(data, gated, shared_pool):
    stored = json.loads((data / "verified-report.json").read_text())
    assert_holds(report("losses.py", "--no-baseline", "--verify"), stored)


def test_every_setting_is_read_as_it_was(data):
    config = find_config(data / "settings")
    read = json.dumps({"settings": config.settings, "models": config.models})
    assert json.loads(read) == json.loads((data / "settings/as-read.json").read_text())


def test_a_write_that_was_killed_is_reported_and_then_finished(data):
    folder = data / "killed"
    (waiting,) = folder.glob(".tfmigrate-*-critic.py.new")
    wanted = {path.name: path.read_bytes() for path in folder.glob("*.py")}
    wanted["critic.py"] = waiting.read_bytes()

    checked = run("check", folder)
    assert checked.exit_code == 2 and "critic.py: was not reached" in checked.output
    assert run("rewrite", "--no-verify", folder).exit_code == 0
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == wanted
