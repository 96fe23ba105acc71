"""The reviewers' page, in a real browser."""

import dataclasses
import os
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from tests.commands import GONE, SPELLING, run
from tests.projects import write
from tfmigrate_rl.engine import planner
from tfmigrate_rl.engine.command_result import CommandResult
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.model.verdicts import (
    Candidate,
    Counterexample,
    ModelResult,
    Outcome,
    VariableRow,
    Verdict,
)
from tfmigrate_rl.report import formats
from tfmigrate_rl.report.html.sharing import before_and_after

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

# `trunk` is declared shared and never was; `norm` always was; each head is one function's own.
SHARING = """\
import tensorflow as tf


def actor(x):
    with tf.variable_scope("shared", reuse=tf.AUTO_REUSE):
        x = tf.keras.layers.Dense(4, name="trunk")(x)
        x = tf.layers.dense(x, 4, name="norm")
    with tf.variable_scope("actor", reuse=tf.AUTO_REUSE):
        return tf.layers.dense(x, 2, name="logits")


def critic(x):
    with tf.variable_scope("shared", reuse=tf.AUTO_REUSE):
        x = tf.keras.layers.Dense(4, name="trunk")(x)
        x = tf.layers.dense(x, 4, name="norm")
    with tf.variable_scope("critic", reuse=tf.AUTO_REUSE):
        return tf.layers.dense(x, 1, name="value")
"""
HOSTILE = "<img src=x onerror=\"document.title='broken'\">&amp;"
# For each box of layers: its text, and the boxes in which its lines begin.
DRAWN = """
const inside = (point, box) => point.x >= box.x - 1 && point.x <= box.x + box.width + 1
    && point.y >= box.y && point.y <= box.y + box.height;
const end = path => path.getPointAtLength(path.getTotalLength());
const users = [...arguments[0].querySelectorAll('.user')];
const words = group => [...group.querySelectorAll('text')].map(t => t.textContent).join(' ');
return [...arguments[0].querySelectorAll('.layers')].map(group => [
    words(group),
    [...group.querySelectorAll('path')]
        .filter(p => inside(end(p), group.querySelector('rect').getBBox()))
        .map(p => words(users.find(user => inside(p.getPointAtLength(0), user.getBBox())))),
]);
"""
OVERFLOWING = """
const right = element => element.getBoundingClientRect().right;
return [...document.querySelectorAll('svg text')]
    .filter(text => right(text) > right(text.parentNode.querySelector('rect'))).length
    + (document.documentElement.scrollWidth > window.innerWidth);
"""


@pytest.fixture(scope="module")
def browser(program, tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium", "chromium-browser", "google-chrome")
    quiet = "gpu quic background-networking component-update sync dev-shm-usage"
    flags = ["headless", "no-first-run", *(f"disable-{each}" for each in quiet.split())]
    flags += [
        "host-resolver-rules=MAP * ~NOTFOUND",
        f"user-data-dir={tmp_path_factory.mktemp('b')}",
    ]
    for flag in flags + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("SE_OFFLINE", "true")
        environment.setenv("SE_AVOID_STATS", "true")
        with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
            yield driver


def planned(files):
    plan = planner.plan([write(".", files)], Target())
    return CommandResult("diff", plan.sources.keys(), plan, {}, plan.changes)


def open_page(browser, run=None):
    if run:
        Path("report.html").write_text(formats.render("html", run), encoding="utf-8")
    browser.get(Path("report.html").absolute().as_uri())
    # A fetch that the page's policy refused would be logged.
    assert browser.get_log("browser") == []
    for width in (400, 1200):
        browser.set_window_size(width, 900)
        assert browser.execute_script(OVERFLOWING) == 0
    return lambda selector: browser.find_elements(By.CSS_SELECTOR, selector)


@pytest.mark.tools
@pytest.mark.tensorflow
def test_the_picture_shows_what_the_verifier_saw(browser, verifier):
    run = planned(SHARING)
    (change,) = run.changes
    (outcome,) = verifier.changes([Candidate(change.root, run.files)])
    find = open_page(browser, dataclasses.replace(run, outcomes={change: outcome}))
    assert [each.text for each in find("h3 .verdict")] == ["repaired"]
    before, after = (sorted(browser.execute_script(DRAWN, svg)) for svg in find("svg"))
    assert before == [
        ["actor/logits", ["actor"]],
        ["critic/value", ["critic"]],
        ["shared/norm (shared)", ["actor", "critic"]],
        ["shared/trunk (its own copy)", ["actor"]],
        ["shared/trunk (its own copy)", ["critic"]],
    ]
    assert after == [
        ["actor_logits", ["actor"]],
        ["critic_value", ["critic"]],
        ["shared_norm (shared)", ["actor", "critic"]],
        ["trunk (now tied)", ["actor", "critic"]],
    ]


@pytest.mark.tools
def test_the_page_has_the_diff_and_what_was_declined(browser):
    write(".", {f"{HOSTILE}.py": SPELLING + f"# </pre></script>{HOSTILE}\n", "old.py": GONE})
    assert run("rewrite", "--no-verify", ".", "--html", "report.html").exit_code == 1
    find = open_page(browser)
    (removed,), (added,) = find("del"), find("ins")
    assert (removed.text, added.text) == ("-    return -tf.log(p)", "+    return -tf.math.log(p)")
    colours = {each.value_of_css_property("background-color") for each in (removed, added)}
    assert len(colours) == 2
    assert find("nav a")[0].text == f"{HOSTILE}.py" and HOSTILE in find("pre")[0].text
    assert (find("img, script, link"), browser.title) == ([], "tfmigrate-rl rewrite")
    (row,) = find(".declined tbody tr")
    assert not row.is_displayed()
    find(".declined summary")[0].click()
    assert row.text.startswith("old.py:5 TFM901")


@pytest.mark.tools
def test_a_failure_shows_its_counterexample_and_names_stay_text(browser):
    run = planned(SPELLING)
    example = Counterexample(HOSTILE, "in step 1", "1.0", "2.0", "model.py:5")
    rows = (VariableRow(f"{HOSTILE * 2}/w", "w", (1,), (HOSTILE,)),)
    models = (
        ModelResult("model.py:good", "function", Verdict.EQUIVALENT, variables=rows),
        ModelResult("model.py:bad", "function", Verdict.DIFFERS, counterexample=example),
    )
    outcomes = {run.changes[0]: Outcome(Verdict.DIFFERS, models)}
    find = open_page(browser, dataclasses.replace(run, outcomes=outcomes, changes=[]))
    assert find(".model > div tbody tr")[0].text == f"{HOSTILE} in step 1 1.0 2.0 model.py:5"
    assert find("section .error")[0].text == "Withheld: it differs from the original."
    assert "model.py differs" in find("#blockers tbody tr")[0].text
    assert (find("img"), len(find("svg .user"))) == ([], 2)


def test_a_tied_layer_is_told_from_a_private_one_of_the_same_name():
    rows = (
        VariableRow("fc_1/kernel", "fc/kernel", (2,), ("A", "another A")),
        VariableRow("head/fc/kernel", "fc/kernel", (3,), ("A",)),
        VariableRow("head/fc/kernel", "fc/kernel", (3,), ("another A",)),
    )
    model = ModelResult("m.py:A", "", Verdict.REPAIRED, variables=rows, tied=("shared/fc/kernel",))
    after = before_and_after([model])[1]
    assert [group.users for group in after if group.is_repaired] == [("A", "another A")]


@pytest.mark.parametrize("name", ["model.py", "absent/report.html"])
def test_the_page_goes_neither_over_code_nor_nowhere(name):
    write(".", SPELLING)
    result = run("rewrite", "--no-verify", ".", "--html", name)
    assert (result.exit_code, Path("model.py").read_text()) == (2, SPELLING)
