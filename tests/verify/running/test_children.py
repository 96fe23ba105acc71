import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.verify.running.scripts import open_scripts, write
from tfmigrate_rl.verify.running.children import Limits, PoolClosed
from tfmigrate_rl.verify.running.interpreters import Interpreter
from tfmigrate_rl.verify.running.staging import MEGABYTE, StagedTree

# Starts a subprocess and a daemon in a session of its own, and writes all the pids to `given`.
START_FAMILY = """
import os, subprocess, sys, time
child = subprocess.Popen(["sleep", "60"])
daemon = subprocess.check_output(
    ["sh", "-c", "sleep 60 >/dev/null & echo $!"], start_new_session=True
)
with open(given + ".partial", "w") as file:
    print(os.getpid(), child.pid, int(daemon), file=file)
os.rename(given + ".partial", given)
"""

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can follow daemons")


def recorded_in(record):
    return {"given": str(record), "writable": [record.parent]}


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def survivors(record):
    return [pid for pid in record.read_text().split() if is_running(pid)]


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def test_a_job_gets_its_input_and_gives_its_output(scripts):
    done = scripts.run("import sys; print('é', given); print('err', file=sys.stderr)", given=[1])
    assert (done.fault, done.stdout, done.stderr) == (None, "é [1]\n", "err\n")


@linux_only
@pytest.mark.parametrize(
    ("code", "limits", "kind", "message"),
    [
        ("time.sleep(60)", Limits(seconds=2), "timeout", "2 s"),
        ("time.sleep(60)", Limits(idle_seconds=1), "stuck", "waited 1 s"),
        ("import ctypes; ctypes.string_at(0)", None, "crash", "Segmentation fault"),
        ("os.abort()", None, "crash", "Abort"),
        (
            "kept = b'x' * (200 << 20); time.sleep(60)",
            Limits(memory_bytes=100 * MEGABYTE),
            "memory",
            "100 MB",
        ),
        (
            "subprocess.call([sys.executable, '-c', "
            "'import time; kept = b\"x\" * (200 << 20); time.sleep(60)'])",
            Limits(memory_bytes=100 * MEGABYTE),
            "memory",
            "100 MB",
        ),
        ("bytearray(1 << 60)", None, "memory", "MemoryError"),
        ("input()", None, "error", "EOFError"),
        ("while True: print('x' * 999)", Limits(output_bytes=MEGABYTE), "output", "1 MB"),
        ("sys.exit(3)", None, "exit", "sys.exit(3)"),
        ("os._exit(0)", None, "exit", "status 0"),
        ("os.killpg(0, 15)", None, "crash", "Terminated"),
        ("1 / 0", None, "error", "ZeroDivisionError"),
    ],
)
def test_a_fault_costs_only_its_job(scripts, tmp_path, code, limits, kind, message):
    server = scripts.result("import os; result = os.getppid()")
    record = tmp_path / "pids"
    done = scripts.run(
        START_FAMILY + "print('before')\n" + code, **recorded_in(record), limits=limits
    )
    assert done.fault.kind == kind
    assert message in done.fault.message
    assert done.stdout.startswith("before\n")
    assert len(done.stdout) <= MEGABYTE
    assert survivors(record) == []
    assert scripts.result("import os; result = os.getppid()") == server


@linux_only
def test_a_job_that_returns_leaves_no_thread_or_process(scripts, tmp_path):
    code = START_FAMILY + "import threading; threading.Thread(target=time.sleep, args=[60]).start()"
    assert scripts.run(code, **recorded_in(tmp_path / "pids"), limits=Limits(30)).fault is None
    assert survivors(tmp_path / "pids") == []


@linux_only
def test_one_jobs_end_spares_the_processes_of_another(scripts, tmp_path):
    record = tmp_path / "pids"
    wait = "while os.path.exists(given): time.sleep(0.01)"
    with ThreadPoolExecutor(1) as threads:
        other = threads.submit(scripts.run, START_FAMILY + wait, **recorded_in(record))
        assert eventually(record.exists)
        assert scripts.run("import os; os.abort()").fault.kind == "crash"
        alive = survivors(record)
        record.unlink()
        assert len(alive) == 3
        assert other.result().fault is None


def test_a_lost_server_is_replaced(scripts):
    done = scripts.run("import os, time; os.kill(os.getppid(), 9); time.sleep(60)")
    assert done.fault.kind == "crash"
    assert scripts.result("result = 1") == 1


def test_many_threads_each_get_their_own_answer(scripts):
    with ThreadPoolExecutor(6) as threads:
        answers = threads.map(lambda n: scripts.result("result = given * 2", given=n), range(24))
    assert list(answers) == list(range(0, 48, 2))


@linux_only
def test_closing_the_pool_ends_running_jobs(tmp_path):
    record = tmp_path / "pids"
    with ThreadPoolExecutor(1) as threads, open_scripts() as scripts:
        running = threads.submit(
            scripts.run, START_FAMILY + "time.sleep(60)", **recorded_in(record)
        )
        assert eventually(record.exists)
        scripts.pool.close()
        assert survivors(record) == []
        assert isinstance(running.exception(30), PoolClosed)


@linux_only
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("stage", ["job", "preload"])
def test_nothing_outlives_the_tool(tmp_path, ending, stage):
    record = tmp_path / "pids"
    job = START_FAMILY + "print(os.getppid(), file=open(given, 'a'), flush=True); time.sleep(60)"
    slow = f"import os, time; open({str(record)!r}, 'w').write(str(os.getpid())); time.sleep(60)"
    write(tmp_path, {"slow.py": slow})
    options = recorded_in(record)
    if stage == "preload":
        options.update(preload=["slow"], env={"PYTHONPATH": str(tmp_path)})
    program = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from pathlib import PosixPath\n"
        "from tests.verify.running.scripts import open_scripts\n"
        f"with open_scripts() as scripts: scripts.run({job!r}, **{options!r})"
    )
    with subprocess.Popen(
        [sys.executable, "-c", program],
        cwd=Path(__file__).parents[3],
        env={**os.environ, "TMPDIR": str(tmp_path)},
        stderr=subprocess.DEVNULL,
    ) as tool:
        expected = 4 if stage == "job" else 1
        started = eventually(lambda: record.exists() and len(survivors(record)) == expected)
        tool.send_signal(ending)
    assert started
    assert eventually(lambda: not survivors(record))
    if ending == signal.SIGINT:
        assert not list(tmp_path.glob("tfmigrate-*"))


@pytest.fixture
def libraries(tmp_path):
    files = {
        "first.py": "import os; pid = os.getpid()",
        "second.py": "import sys; after_first = 'first' in sys.modules",
        "threaded.py": """
            import threading, time
            threading.Thread(target=time.sleep, args=[60], daemon=True).start()
        """,
        "broken.py": "raise ImportError('half installed')",
        "fatal.py": "import os; print('illegal instruction', flush=True); os._exit(4)",
    }
    return {"PYTHONPATH": str(write(tmp_path, files))}


@linux_only
@pytest.mark.parametrize(("preload", "imports"), [(["first"], 1), (["first", "threaded"], 2)])
def test_modules_are_imported_once_where_forking_is_safe(scripts, libraries, preload, imports):
    code = "import sys; result = sys.modules['first'].pid"
    pids = {scripts.result(code, env=libraries, preload=preload) for _ in range(2)}
    assert len(pids) == imports


def test_preloading_keeps_its_order_and_passes_over_what_is_missing(scripts, libraries):
    code = "import second; result = second.after_first"
    assert scripts.result(code, env=libraries, preload=["first", "absent.module", "second"])
    assert not scripts.result(code, env=libraries, preload=["second", "first"])


def test_a_broken_library_is_named(scripts, libraries):
    assert "half installed" in scripts.run("", env=libraries, preload=["broken"]).fault.message
    assert "status 4" in scripts.run("", env=libraries, preload=["fatal"]).fault.message


def test_an_interpreter_that_has_gone_is_a_fault(scripts, tmp_path):
    gone = Interpreter(tmp_path / "python", (3, 11), {})
    done = scripts.pool.run(gone, scripts.empty, "snippet", {})
    assert done.fault.kind == "startup"
    assert str(gone.executable) in done.fault.message


def test_the_keras_switch_is_set_only_on_request(monkeypatch):
    monkeypatch.setenv("TF_USE_LEGACY_KERAS", "1")
    code = "import os; result = os.environ.get('TF_USE_LEGACY_KERAS')"
    with open_scripts() as scripts:
        assert scripts.result(code) is None
        assert scripts.result(code, env={"TF_USE_LEGACY_KERAS": "True"}) == "True"


def test_jobs_see_neither_each_others_files_nor_the_users_home(scripts, tmp_path):
    code = """
        import os, tempfile
        paths = ["made", os.path.expanduser("~/made"), tempfile.gettempdir() + "/made"]
        result = [os.path.exists(path) for path in paths], open("notes.txt").read()
        assert os.path.expanduser("~") != given
        for path in paths + ["notes.txt"]:
            open(path, "w").write("changed")
    """
    with StagedTree(write(tmp_path, {"notes.txt": "kept"})) as tree:
        for _ in range(2):
            assert scripts.result(code, tree=tree, given=str(Path.home())) == [[False] * 3, "kept"]
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]


EDITABLE_INSTALL = """
import importlib.util, sys

class Finder:
    def find_spec(self, name, path=None, target=None):
        if name == "agent":
            return importlib.util.spec_from_file_location(name, {init!r})

sys.meta_path.append(Finder())
"""


@pytest.mark.parametrize("install", ["path", "editable", "wheel"])
def test_the_staged_copy_wins_over_any_installed_one(scripts, tmp_path, install):
    folder = "src" if install == "wheel" else "lib/python"
    package = {"agent/__init__.py": "from agent.net import side", "agent/net.py": "side = 'real'"}
    project = tmp_path / "project"
    write(project / folder, package)
    site = tmp_path / "site-packages"
    if install == "path":
        site = project / folder
    elif install == "editable":
        init = str(project / folder / "agent/__init__.py")
        write(site, {"finder.py": EDITABLE_INSTALL.format(init=init)})
    else:
        write(site, package)
    options = {"env": {"PYTHONPATH": str(site)}, "preload": ["finder"]}
    if install == "wheel":
        options["preload"] = ["agent"]
    code = "import agent; result = agent.side"
    assert scripts.result(code, **options) == "real"
    with StagedTree(project, {Path(folder, "agent/net.py"): b"side = 'staged'"}) as tree:
        assert scripts.result(code, tree=tree, **options) == "staged"


def test_the_probes_modules_do_not_shadow_the_users(scripts, tmp_path):
    with StagedTree(write(tmp_path, {"guard.py": "owner = 'user'"})) as tree:
        assert scripts.result("from guard import owner as result", tree=tree) == "user"
    assert "No module named" in scripts.run("import limits").fault.message
