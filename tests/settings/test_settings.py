from pathlib import Path

import pytest

from tests.commands import GONE, SPELLING, documented, found, run, settings, texts
from tests.projects import write
from tfmigrate_rl.settings.options import Options, for_migrating

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


@pytest.fixture(autouse=True)
def two_findings(in_an_empty_folder):
    write(".", {"a.py": SPELLING, "sub/b.py": GONE})


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ("", [], ["a.py:5", "sub/b.py:5"]),
        ('select = ["TFM4"]', [], ["a.py:5"]),
        ('ignore = ["tfm401"]', [], ["sub/b.py:5"]),
        ('select = ["TFM4"]', ["--select", "TFM101,TFM901"], ["sub/b.py:5"]),
        ('ignore = ["TFM401"]', ["--ignore", "TFM9"], []),
        ('ignore = ["TFM401"]', ["--select", "TFM401", "--select", "TFM901"], ["sub/b.py:5"]),
        ('exclude = ["sub/"]', ["--exclude", "a.*"], []),
        ("", ["--exclude", "a.py,sub"], []),
        ('exclude = ["*.py", "!b.py"]', [], ["sub/b.py:5"]),
    ],
)
def test_flags_and_keys_choose_the_findings(text, flags, expected):
    settings(text)
    assert found(".", *flags) == expected
    assert run("check", ".", *flags).exit_code == (1 if expected else 0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('exlude = ["a"]', "unknown key exlude in [tool.tfmigrate-rl] (did you mean exclude?)"),
        ("compat_fallback = true", "did you mean compat-fallback?"),
        ("colour = 1", "known: select, ignore"),
        ('ignore = "TFM401"', "ignore: must be an array of strings"),
        ('ignore = ["TFM499"]', "ignore: unknown rule code TFM499"),
        ("select = []", "nothing would be checked"),
        ('exclude = ["[z-a]"]', "exclude: '[z-a]' is not a pattern"),
        (r"exclude = ['sub\b.py']", "with / and not with"),
        ("target-ray = 2.10", 'target-ray: must be a string such as "2.61"'),
        ("timeout = nan", "timeout: must be a number above 0"),
        ("jobs = true", "jobs: must be a whole number"),
        ('compat-fallback = "yes"', "must be true or false"),
        ("ignore = [", "pyproject.toml: Invalid value"),
        ("[tool.tfmigrate_rl]", "did you mean [tool.tfmigrate-rl]?"),
    ],
)
def test_a_bad_setting_is_named_and_nothing_is_written(text, message):
    settings(text)
    before = texts()
    result = run("rewrite", "--no-verify", ".")
    assert (result.exit_code, texts()) == (2, before)
    assert message in result.stderr and "pyproject.toml" in result.stderr


def test_an_unknown_code_in_a_flag_is_an_error():
    result = run("check", ".", "--select", "E501")
    assert result.exit_code == 2
    assert "--select: unknown rule code E501" in result.stderr


def test_settings_as_windows_saves_them_are_read_or_refused():
    text = '[tool.tfmigrate-rl]\r\nignore = ["TFM401"]\r\n'
    Path("pyproject.toml").write_bytes(text.encode("utf-8-sig"))
    assert found(".") == ["sub/b.py:5"]
    Path("pyproject.toml").write_bytes(text.encode("utf-16"))
    assert "must be saved as UTF-8" in run("check", ".").stderr


def test_another_tools_broken_file_is_passed_over():
    Path("pyproject.toml").write_bytes(b"[tool.other\n# caf\xe9")
    assert found(".") == ["a.py:5", "sub/b.py:5"]


def test_each_file_follows_its_nearest_settings_from_any_folder(monkeypatch):
    settings('ignore = ["TFM401", "TFM901"]')
    settings('ignore = ["TFM401"]', "sub")
    assert found(".") == found("a.py", "sub/b.py") == ["sub/b.py:5"]
    monkeypatch.chdir("sub")
    assert found("..") == ["b.py:5"]


def test_a_project_excludes_a_nested_one_that_has_settings_of_its_own():
    settings('exclude = ["sub"]')
    settings("", "sub")
    assert found(".") == ["a.py:5"]


def test_settings_of_the_whole_run_reach_the_planner_and_the_verifier():
    settings('compat-fallback = true\ntarget-ray = "2.9"\ntimeout = 7\nmemory-mb = 99\njobs = 3')
    request = for_migrating(Options(), [Path()], verifying=False)
    limits, target = request.settings, request.target
    assert (target.compat_fallback, target.ray) == (True, (2, 9))
    assert (limits.timeout, limits.memory_mb, limits.jobs) == (7, 99, 3)
    request = for_migrating(Options(compat_fallback=False, jobs=1), [Path()], False)
    assert (request.target.compat_fallback, request.settings.jobs) == (False, 1)


def test_two_projects_that_disagree_need_the_flag():
    settings('target-ray = "2.9"')
    settings('target-ray = "2.61"', "sub")
    assert "disagree on target-ray" in run("check", ".").stderr
    assert found(".", "--target-ray", "2.61") == ["a.py:5", "sub/b.py:5"]


def test_the_documented_settings_work():
    write(".", {"third_party/c.py": GONE, "pyproject.toml": documented("Settings", "toml")})
    assert found(".", "--no-baseline") == ["a.py:5", "sub/b.py:5"]
