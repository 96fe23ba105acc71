"""Ignored and excluded code is neither reported nor changed, and no migration is left half made."""

from pathlib import Path

import pytest

from tests.commands import (
    GONE,
    NATIVE,
    PAIR,
    SCOPED,
    SPELLING,
    found,
    notebook,
    report,
    run,
    settings,
    texts,
)
from tests.projects import write
from tests.rules.rllib.test_contract import edited
from tfmigrate_rl.engine import planner
from tfmigrate_rl.engine.ignoring import restricted
from tfmigrate_rl.engine.rllib_review import review
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.settings.selection import Selection

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

HEAD = "import tensorflow as tf\n\n"


@pytest.mark.parametrize(
    "code",
    [
        "x = tf.log(2.0)  # tfmigrate: ignore[TFM401]",
        "x = tf.log(2.0)  # tfmigrate: ignore",
        "x = tf.log(2.0)  #tfmigrate-rl:ignore [TFM101, tfm4] for the old exporter",
        "x = tf.log(2.0)  # noqa: F841  # tfmigrate: ignore because I say so",
        "x = tf.log(\n    2.0,\n)  # tfmigrate: ignore[TFM401]",
        "x = (  # tfmigrate: ignore[TFM401]\n    tf.log(2.0)\n)",
        "# tfmigrate: ignore[TFM401]\nx = 1 + \\\n    tf.log(2.0)",
    ],
)
def test_a_comment_hides_its_statement_and_keeps_it_as_it_is(code):
    write(".", HEAD + code + "\n")
    before = texts()
    result = run("rewrite", "--no-verify", ".")
    assert (result.exit_code, texts(), found(".")) == (0, before, [])
    assert result.stderr.endswith("0 changed, no finding left, besides 1 ignored.\n")


@pytest.mark.parametrize(
    "code",
    [
        "x = tf.log(2.0)  # tfmigrate: ignore[TFM101]",
        'x = tf.log(2.0), "# tfmigrate: ignore"',
        "y = 1  # tfmigrate: ignore\nx = tf.log(2.0)",
        "if tf:  # tfmigrate: ignore\n    x = tf.log(2.0)",
    ],
)
def test_a_comment_covers_no_more_than_it_says(code):
    write(".", HEAD + code + "\n")
    assert len(found(".")) == 1
    run("rewrite", "--no-verify", ".")
    assert texts() == {"model.py": HEAD + code.replace("tf.log", "tf.math.log") + "\n"}


@pytest.mark.parametrize("rest", ["[TFM499]", "[]", "[TFM401", " TFM401", "(TFM401)", "-file"])
def test_an_unclear_comment_is_an_error_that_protects_its_file(rest):
    unclear = SPELLING.replace("(p)\n", f"(p)  # tfmigrate: ignore{rest}\n")
    write(".", {"a.py": unclear, "b.py": SPELLING})
    result = run("rewrite", "--no-verify", ".")
    assert (result.exit_code, texts()) == (2, {"a.py": unclear, "b.py": NATIVE})
    assert "error: a.py:5: " in result.stderr


def test_an_ignored_code_stops_only_the_files_that_have_it():
    write(".", {"a.py": SPELLING, "b.py": SCOPED})
    assert run("rewrite", "--no-verify", ".", "--ignore", "TFM101").exit_code == 0
    assert texts() == {"a.py": NATIVE, "b.py": SCOPED}
    assert run("diff", ".", "--select", "TFM401").stdout == ""


def test_ignoring_what_cannot_be_fixed_holds_nothing_back():
    write(".", GONE + "\n\nX = tf.log(2.0)\n")
    assert run("rewrite", "--no-verify", ".", "--ignore", "TFM901").exit_code == 0
    assert "tf.math.log" in texts()["model.py"]


def test_files_that_change_together_stay_together():
    files = PAIR | {"layers.py": PAIR["layers.py"].replace('c")', 'c")  # tfmigrate: ignore')}
    write(".", files)
    assert (run("rewrite", "--no-verify", ".").exit_code, texts()) == (1, files)
    (finding,) = report(".")["findings"]
    assert (finding["path"], finding["refusal"]["name"]) == ("agent.py", "tied-to-ignored")
    assert finding["held_by"] == {"path": "layers.py", "line": 5}


def test_a_file_waits_for_an_ignored_one_that_it_imports():
    files = {"a.py": SCOPED, "b.py": "import a\n" + SPELLING, "c.py": SPELLING}
    write(".", files)
    run("rewrite", "--no-verify", ".", "--ignore", "TFM101")
    assert texts() == files | {"c.py": NATIVE}


def test_a_bare_comment_protects_a_line_that_has_no_finding():
    slim = "import tensorflow as tf\nimport tensorflow.contrib.layers as layers{}\n\n\n"
    slim += "def flat(x):\n    return layers.flatten(x)\n"
    write(".", {"a.py": slim.format(""), "b.py": slim.format("  # tfmigrate: ignore")})
    run("rewrite", "--no-verify", ".")
    assert "contrib" not in texts()["a.py"]
    assert texts()["b.py"] == slim.format("  # tfmigrate: ignore")


@pytest.mark.parametrize("is_project", [True, False])
@pytest.mark.parametrize("excluded", ["layers.py", "agent.py"])
def test_excluding_one_of_a_pair_changes_neither(is_project, excluded):
    write(".", PAIR | ({"pyproject.toml": ""} if is_project else {}))
    result = run("rewrite", "--no-verify", ".", "--exclude", excluded)
    assert (result.exit_code, texts()) == (1, PAIR)
    assert [place.partition(":")[0] for place in found(".", "--exclude", excluded)] == [
        *PAIR.keys() - {excluded}
    ]


def test_an_excluded_file_is_heeded_where_no_project_holds_it():
    agent = PAIR["agent.py"].replace("from layers", "from nets.layers")
    files = {"nets/layers.py": PAIR["layers.py"], "agents/agent.py": agent}
    write(".", files)
    result = run("rewrite", "--no-verify", ".", "--exclude", "agents")
    assert (result.exit_code, texts()) == (1, files)
    assert "agent.py:7: TFM101" not in result.stderr


def test_an_excluded_file_is_left_even_if_it_is_named_or_broken():
    files = {"old/a.py": SPELLING, "old/b.py": "import tensorflow\nprint 'x'\n"}
    write(".", files)
    settings('exclude = ["old"]')
    for paths in (["."], ["old"], [*files]):
        assert (run("rewrite", "--no-verify", *paths).exit_code, texts()) == (0, files)


def test_the_flag_takes_paths_however_they_are_spelled(tmp_path, monkeypatch):
    write(".", {"project/old/a.py": SPELLING, "project/b.py": SPELLING, "elsewhere/c.py": ""})
    monkeypatch.chdir("elsewhere")
    for spelling in ("old", "./old", "../project/old", tmp_path / "project" / "old"):
        assert found("../project", "--exclude", spelling) == ["../project/b.py:5"]


def test_a_link_in_an_excluded_folder_is_not_followed():
    write(".", {"outside.py": SPELLING, "project/old/a.py": "", "project/b.py": SPELLING})
    Path("project/old/link.py").symlink_to("../../outside.py")
    run("rewrite", "--no-verify", "project", "--exclude", "old")
    assert (texts()["outside.py"], texts()["project/b.py"]) == (SPELLING, NATIVE)


def test_an_excluded_support_module_is_not_added_to():
    files = PAIR | {"tf2_support.py": "KEPT = 1\n"}
    write(".", files)
    run("rewrite", "--no-verify", ".", "--exclude", "tf2_support.py")
    assert texts() == files


def test_the_fallback_leaves_an_ignored_line_alone():
    code = HEAD + "X = tf.train.get_or_create_global_step(){}\n"
    files = {"a/a.py": code.format(""), "b/b.py": code.format("  # tfmigrate: ignore[TFM901]")}
    write(".", files)
    run("rewrite", "--no-verify", "--compat-fallback", ".")
    assert "compat.v1" in texts()["a/a.py"]
    assert texts()["b/b.py"] == files["b/b.py"]


def test_a_comment_works_in_a_notebook_whose_findings_name_their_cell():
    Path("a.ipynb").write_text(notebook(HEAD, "tf.log(1.0)  # tfmigrate: ignore", "tf.log(2.0)"))
    (finding,) = report(".")["findings"]
    assert finding["message"].endswith("(cell 3)")


def test_some_files_are_judged_with_their_project():
    write(".", PAIR | {"pyproject.toml": ""})
    (finding,) = report("layers.py")["findings"]
    assert (finding["path"], finding["fixable"]) == ("layers.py", False)
    assert all(each["fixable"] for each in report(".")["findings"])


@pytest.mark.rllib
def test_a_fix_that_only_running_shows_is_ignored_like_any_other(verifier):
    unflattened = edited("tf.reshape(self._value, [-1])", "self._value")
    write(".", {"a/m.py": unflattened, "b/m.py": unflattened})
    settings('ignore = ["TFM206"]', "b")
    selection = Selection([Path()])

    def make_plan(target):
        return restricted(planner.plan(selection.paths, target), selection, respells_declined=False)

    plan, _ = review(verifier.contracts, Target(), make_plan(Target()), {}, make_plan)
    assert [path.parent.name for path in plan.files(plan.changes)] == ["a"]
    assert {(f.path.parent.name, f.ignored) for f in plan.findings} == {("a", False), ("b", True)}
