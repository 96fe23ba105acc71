"""What people expect of any command-line tool."""

import contextlib
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands import PAIR, SPELLING, run
from tests.projects import REPOSITORY, write
from tfmigrate_rl import __version__
from tfmigrate_rl.report.rule_pages import topics
from tfmigrate_rl.settings.codes import ALL_RULES

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

TOOL = [sys.executable, "-m", "tfmigrate_rl"]


@pytest.fixture(autouse=True)
def this_checkout(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(REPOSITORY))
    monkeypatch.setenv("TERM", "xterm")


def on_a_terminal(*words):
    ours, theirs = pty.openpty()
    shown = b""
    with (
        subprocess.Popen([*TOOL, *words], stdout=theirs, stderr=theirs),
        open(ours, "rb", 0) as tty,
    ):
        os.close(theirs)
        with contextlib.suppress(OSError):  # how Linux ends a terminal
            while chunk := tty.read(4096):
                shown += chunk
    return shown.decode()


def test_the_module_is_the_command():
    done = subprocess.run([*TOOL, "--version"], capture_output=True, text=True, check=True)
    assert done.stdout == f"tfmigrate-rl, version {__version__}\n"


def test_help_imports_nothing_of_the_tool_but_its_command_line():
    command = [sys.executable, "-X", "importtime", *TOOL[1:], "check", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    heavy = {name for name in imported if name.startswith(("tfmigrate_rl.", "rich", "libcst"))}
    assert heavy == {"tfmigrate_rl.cli"}


@pytest.mark.slow
def test_colour_and_progress_are_for_a_terminal(monkeypatch):
    write(".", SPELLING + "# \x1b[2J [red]x[/red]\n")
    shown = on_a_terminal("diff", ".")
    assert "analysing" in shown and "\x1b[32m+    return -tf.math.log(p)" in shown
    assert r"# \x1b[2J [red]x[/red]" in shown
    piped = run("check", ".").output
    assert "analysing" not in piped and "\x1b" not in piped
    monkeypatch.setenv("NO_COLOR", "1")
    plain = on_a_terminal("diff", ".")
    assert "+    return -tf.math.log(p)" in plain
    assert not any(f"\x1b[{style}" in plain for style in ("1m", "31m", "32m", "36m"))


@pytest.mark.slow
def test_a_terminal_shows_the_added_module_only_when_asked():
    write(".", PAIR)
    assert "tf2_support.py\x1b[0m: new, " in (shown := on_a_terminal("diff", "."))
    assert "+class LayerTable" not in shown and "+class LayerTable" in on_a_terminal(
        "diff", ".", "-v"
    )


@pytest.mark.slow
def test_a_locale_without_a_paths_letters_still_gets_the_report(monkeypatch):
    write(".", {"模型.py": SPELLING})
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    done = subprocess.run([*TOOL, "check", "."], capture_output=True, text=True)
    assert done.stdout.startswith(r"\u6a21\u578b.py:5: TFM401")


@pytest.mark.slow
def test_bash_completes_commands_and_codes(program):
    launcher = Path("tfmigrate-rl").absolute()
    launcher.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m tfmigrate_rl "$@"\n')
    launcher.chmod(0o755)
    script = """
        PATH=$PWD:$PATH
        eval "$(_TFMIGRATE_RL_COMPLETE=bash_source tfmigrate-rl)"
        function=$(complete -p tfmigrate-rl | sed -E 's/.*-F ([^ ]+).*/\\1/')
        offer() {
            COMP_WORDS=(tfmigrate-rl "$@") COMP_CWORD=$# COMPREPLY=()
            $function tfmigrate-rl
            echo "${COMPREPLY[*]}"
        }
        offer re; offer check --ignore TFM101,TFM301; offer explain partiti
    """
    done = subprocess.run([program("bash"), "-c", script], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["rewrite", "TFM101,TFM301", "partitioner"], done.stderr


def test_explain_prints_what_the_rules_page_says():
    page = (REPOSITORY / "docs" / "rules.md").read_text(encoding="utf-8")
    for rule in ALL_RULES:
        text = run("explain", rule.code.lower()).stdout
        assert text.startswith(f"## {rule.code} {rule.name}\n") and text in page
        assert rule.code in run("explain").stdout


def test_every_rule_can_be_named():
    sources = (REPOSITORY / "tfmigrate_rl" / "rules").rglob("*.py")
    texts = (path.read_text(encoding="utf-8") for path in sources)
    defined = {code for text in texts for code in re.findall(r'Rule\(\s*"(TFM\d+)"', text)}
    assert defined == {rule.code for rule in ALL_RULES}


def test_explain_knows_every_refusal():
    assert "Remove the partitioner" in run("explain", "[partitioner]").stdout
    assert "tied-to-ignored" in topics()
    assert [topic for topic in topics() if run("explain", topic).exit_code] == []


def test_explain_suggests_what_was_meant():
    result = run("explain", "partitoner")
    assert result.exit_code == 2
    assert "did you mean partitioner?" in result.stderr
