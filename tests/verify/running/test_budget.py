"""The total time budget, and the order in which changes use it."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.verify.running.scripts import Scripts, write
from tfmigrate_rl.model.verdicts import Candidate
from tfmigrate_rl.verify.running import schedule
from tfmigrate_rl.verify.running.budget import Budget, Turn
from tfmigrate_rl.verify.running.interpreters import inspect


def during(scripts, turn):
    return Scripts(scripts.pool.during(turn), scripts.probe, scripts.empty)


def test_a_running_job_ends_with_the_budget_and_the_pool_goes_on(scripts):
    assert scripts.result("result = 1") == 1
    turn = Turn(Budget(1))
    fault = during(scripts, turn).run("import time; time.sleep(100)").fault
    assert (fault.kind, fault.message) == ("budget", "the time budget of 1 s ran out")
    assert turn.was_cut and scripts.result("result = 2") == 2


def test_the_budget_does_not_wait_for_an_import(scripts, tmp_path):
    env = {"PYTHONPATH": str(write(tmp_path, {"slow.py": "import time; time.sleep(400)"}))}
    done = during(scripts, Turn(Budget(0.2))).run("", env=env, preload=["slow"])
    assert done.fault.kind == "budget"


def test_no_tree_is_needed_once_the_budget_is_spent(scripts):
    done = scripts.pool.during(Turn(Budget(0))).run(inspect(sys.executable), None, "snippet", {})
    assert done.fault.kind == "budget"


def test_a_paused_turn_starts_no_job(scripts):
    turn = Turn(Budget(0.5))
    turn.go.clear()
    done = during(scripts, turn).run("print('ran')")
    assert (done.fault.kind, done.stdout) == ("budget", "")


def test_a_slow_piece_waits_for_those_behind_it_and_then_finishes(monkeypatch):
    monkeypatch.setattr(schedule, "SHARE_OF_BUDGET", 0)
    finished, second_started = [], threading.Event()

    def work(place, turn, earlier):
        if place == 0:
            assert second_started.wait(30) and turn.go.wait(30)
        second_started.set()
        finished.append(place)
        return sorted(earlier)

    after = {0: [], 1: [], 2: [], 3: [0]}
    with ThreadPoolExecutor(2) as threads:
        results = schedule.in_turns([0, 3, 2, 1], after, work, Budget(100), threads, lanes=1)
    assert (finished, results) == ([2, 1, 0, 3], after)


@pytest.mark.tensorflow
def test_changes_are_taken_cheapest_first(tmp_path, verifier_with, monkeypatch):
    function = "import tensorflow as tf\ndef f(x):\n    return tf.log(x)\n"
    files = {
        "a_script.py": function + "print(f(1.))\n",
        "b_long.py": function + "#" * 99,
        "c.py": function,
        "d.py": function,
    }
    root = write(tmp_path, files).resolve()
    new = {root / name: text.replace(".log", ".math.log").encode() for name, text in files.items()}
    candidates = [Candidate(root, {path: new[path]}) for path in reversed(new)]
    taken, real = [], schedule.in_turns

    def noting(order, *others):
        taken.extend(path.name for place in order for path in candidates[place].files)
        return real(order, *others)

    monkeypatch.setattr(schedule, "in_turns", noting)
    verifier_with(time_budget=0).changes(candidates)
    assert taken == ["c.py", "d.py", "b_long.py", "a_script.py"]
