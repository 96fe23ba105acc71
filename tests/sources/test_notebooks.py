import json
import re
from pathlib import Path

import pytest

from tests.sources.notebooks import code, markdown, notebook, sources
from tfmigrate_rl.engine import planner
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.model.verdicts import Candidate, Verdict
from tfmigrate_rl.sources.source import Source, SourceError

IMPORTS = "%matplotlib inline\nfrom __future__ import division\nimport tensorflow as tf"
ACTOR = """
    def actor(x):
        with tf.variable_scope("shared", reuse=tf.AUTO_REUSE):
            return tf.layers.dense(x, 4, tf.tanh, name="fc")
"""
CRITIC = ACTOR.replace("actor", "critic")
TITLE = markdown("# tf.log(x), é")


def planned(folder, raw, name="my nets.ipynb"):
    (folder / name).write_bytes(raw)
    return planner.plan([folder], Target())


def rewritten(folder, raw):
    plan = planned(folder, raw)
    assert not plan.errors
    return plan.files(plan.changes)[folder / "my nets.ipynb"]


def test_a_scope_is_shared_across_cells(tmp_path):
    cells = sources(rewritten(tmp_path, notebook(IMPORTS, ACTOR, TITLE, CRITIC)))
    assert "".join(cells).count("Dense(") == 1
    assert "shared_fc()(x)" in cells[1] and "shared_fc()(x)" in cells[3]
    assert cells[0].startswith("%matplotlib inline\n") and "import functools" in cells[0]
    assert "notebook cell" not in "".join(cells)


@pytest.mark.parametrize(
    "save",
    [
        notebook,
        lambda *cells: notebook(*cells, indent=2, ensure_ascii=True).replace(b"=", b"\\u003d"),
        lambda *cells: notebook(*cells, indent=None, separators=(",", ":")).rstrip(),
        lambda *cells: b"\xef\xbb\xbf" + notebook(*cells).replace(b"\n", b"\r\n"),
        lambda *cells: notebook(*(code(c) | {"source": c} for c in cells)),
        lambda *cells: notebook(*(code(c) | {"source": [c.replace("\n", "\r\n")]} for c in cells)),
    ],
    ids=["jupyter", "escaped", "minified", "bom and crlf", "one string", "crlf inside"],
)
def test_only_the_edit_changes(tmp_path, save):
    cells = ["import tensorflow as tf", "", "\nx = 'é'\ny = tf.%s(2.0)\n\n", "z = 1"]
    before, after = (save(*(c.replace("%s", f) for c in cells)) for f in ("log", "math.log"))
    new = rewritten(tmp_path, before)
    assert sources(new) == sources(after)
    if b'"source": ["' not in before and b"\\r\\n" not in before:
        assert new == after.replace(b"y \\u003d", b"y =")


@pytest.mark.parametrize(
    "cell",
    [
        "!pip install 'gym\n%env A=1\ntf.exp?\n?tf\nLOG",
        "pip install gym\nfiles = !ls\nhome, _ = %pwd\nLOG",
        "!wget a \\\n   b\nLOG",
        "if True:\n    !ls\nelse:\n    %cd ..\nLOG",
        "%%time\nLOG",
        "\n%%capture out\nLOG",
        "%time y = LOG  # slow",
        "%timeit -n 3 LOG",
        "%env A=1\ny = (3\n% LOG\n!= 1)\ntext = '''\n%time\n!ls'''",
        "  y = 1\n  LOG",
    ],
)
def test_magics_are_kept_and_the_code_in_them_is_migrated(tmp_path, cell):
    def saved(function):
        source = cell.replace("LOG", f"tf.{function}(2.0)")
        shell = "%%bash\necho tf.log(\n\nls"
        return notebook("import tensorflow as tf", code("") | {"source": source}, shell)

    assert rewritten(tmp_path, saved("log")) == saved("math.log")


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("%tensorflow_version 1.x", "%tensorflow_version 1.x"),
        ("%%writefile a.py\nimport tensorflow as tf\n\ntf.log(1)", "tf.log under %%writefile"),
        ("%%writefile a.py\nimport tensorflow as tf\ntf.exp(1)", None),
        ("%tensorflow_version 2.x", None),
    ],
)
def test_tf1_in_a_magic_is_no_all_clear(tmp_path, cell, message):
    findings = planned(tmp_path, notebook(cell)).findings
    assert [message in each.message and bool(each.refusal) for each in findings] == [True] * bool(
        message
    )


def test_names_come_from_a_file_that_is_run(tmp_path):
    (tmp_path / "common.py").write_text("import tensorflow as tf\n")
    cells = sources(rewritten(tmp_path, notebook("%run common.py", "tf.log(2.0)")))
    assert cells == ["%run common.py", "tf.math.log(2.0)"]


def test_a_notebook_does_not_hide_the_module_of_its_name(tmp_path):
    (tmp_path / "nets.py").write_text("import tensorflow as tf\n")
    plan = planned(tmp_path, notebook("from nets import tf", "tf.log(2.0)"), "nets.ipynb")
    assert [finding.path.name for finding in plan.findings] == ["nets.ipynb"]


def test_the_commands_name_the_cell_and_the_line_of_the_file(tmp_path, run):
    path = tmp_path / "nets.ipynb"
    left = "def unused(x):\n    tf.estimator.Estimator(x)"
    path.write_bytes(raw := notebook(IMPORTS, TITLE, ACTOR, left))

    def reported_line(output):
        line = re.search(r"nets\.ipynb:(\d+):.*Estimator \(cell 4\) \[", output)[1]
        return path.read_text().split("\n")[int(line) - 1].strip()

    assert reported_line(run("check", ".").output) == '"    tf.estimator.Estimator(x)"'
    assert '+    "def shared_fc():\\n",' in run("diff", ".").stdout
    assert path.read_bytes() == raw
    assert (
        reported_line(run("rewrite", "--no-verify", ".").output)
        == '"    tf.estimator.Estimator(x)"'
    )
    once = path.read_bytes()
    run("rewrite", "--no-verify", ".")
    assert path.read_bytes() == once != raw


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (notebook(IMPORTS)[:-30], "is not a notebook: its JSON"),
        (b'["tensorflow"]', "no list of cells"),
        (b"[" * 100_000 + b"tensorflow", "is not a notebook"),
        (b'{"worksheets": [], "name": "tensorflow"}', "format 3"),
        (notebook(IMPORTS, code("") | {"source": [1]}), "source of cell 2 is not text"),
        (notebook(IMPORTS, TITLE, "print 'a' = 1"), "cell 3 is Python 2"),
        (notebook(IMPORTS, "def f(:"), "cell 2 cannot be parsed"),
        (notebook(IMPORTS, "y = (tf.log(2.0),", "1)"), "past cell 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_notebook_is_named_with_its_cause(tmp_path, raw, cause):
    plan = planned(tmp_path, raw)
    assert [cause in error.cause for error in plan.errors] == [True] and not plan.changes


def test_other_languages_are_passed_over(tmp_path):
    plan = planned(tmp_path, notebook("library(tensorflow); x <- tf$log(2)", language="R"))
    assert not plan.errors and not plan.findings


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda text: re.sub(r"(?m)^# %% notebook cell 2.*\n", "", text), "merge cells"),
        (lambda text: re.sub(r"(?m)^pass.*\n", "", text), "drop a magic of cell 1"),
    ],
)
def test_an_edit_that_would_lose_something_is_refused(edit, cause):
    source = Source.decode(Path("nets.ipynb"), notebook(IMPORTS, ACTOR))
    with pytest.raises(SourceError, match=cause):
        source.encode(edit(source.text))


SCRIPT = """
    x = tf.Variable([[1.5, 2.5]])
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    %time sess.run(tf.assign(x, tf.log(x + 1)))
    print(sess.run(x))
"""


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    ("cells", "right", "wrong"),
    [
        ((IMPORTS, "!touch ran", ACTOR, TITLE, CRITIC), b"tf.tanh", b"tf.sigmoid"),
        ((IMPORTS, "!touch ran", SCRIPT), b"x + 1", b"x + 2"),
    ],
    ids=["definitions", "script"],
)
def test_a_notebook_is_verified_by_running_its_cells(tmp_path, verifier, cells, right, wrong):
    new = rewritten(tmp_path, notebook(*cells))
    assert json.loads(new)["cells"][1]["source"] == ["!touch ran"] and right in new
    good, bad = (
        verifier.changes([Candidate(tmp_path, {tmp_path / "my nets.ipynb": content})])[0]
        for content in (new, new.replace(right, wrong))
    )
    assert (good.verdict, bad.verdict) == (Verdict.EQUIVALENT, Verdict.DIFFERS), (good, bad)
    assert all(model.name.startswith("my nets.ipynb") for model in good.models)


def test_a_suffix_in_capitals_is_read(tmp_path):
    (tmp_path / "OLD.PY").write_text("import tensorflow as tf\ntf.log(2.0)\n")
    plan = planned(tmp_path, notebook(IMPORTS, "tf.log(2.0)"), "NETS.IPYNB")
    assert [path.name for path in plan.files(plan.changes)] == ["NETS.IPYNB", "OLD.PY"]


def test_the_added_module_is_imported_after_the_path_is_set(tmp_path):
    setup = "import sys\nimport tensorflow.compat.v1 as tf\ntf.disable_resource_variables()\n"
    setup += "sys.path.append('..')\nimport lib"
    keyed = ACTOR.replace('"shared"', "x.name")
    first = sources(rewritten(tmp_path, notebook(setup, keyed)))[0]
    assert first.index("sys.path") < first.index("tf2_support")


def test_a_note_names_its_cell(tmp_path):
    fresh = (
        "def f():\n    with tf.variable_scope(None, 'a'):\n        return tf.get_variable('w', [1])"
    )
    notes = planned(tmp_path, notebook(IMPORTS, fresh)).notes
    assert notes and all(note.message.endswith(" (cell 2)") for note in notes)
