"""Python that a rewrite can get silently wrong, and TF1's rarer shorthands."""

import pytest

from tests.corpus.programs import assert_alike, printed_by
from tests.projects import migrate
from tests.rules.sessions.idiom_cases import FOLDER, Case, cases_in
from tests.verify.running.scripts import open_scripts
from tfmigrate_rl.verify.running.staging import StagedTree

CASES = [
    pytest.param(case, id=case.title, marks=[pytest.mark.exhaustive] * case.title.startswith("+"))
    for path in sorted(FOLDER.glob("*.txt"))
    for case in cases_in(path)
]
FORMS = [
    pytest.param({"faithful": False}, id="any"),
    pytest.param({}, id="faithful", marks=pytest.mark.exhaustive),
    pytest.param({"composed": True}, id="composed", marks=pytest.mark.exhaustive),
]
LACKING = {
    "class Ops:\n    half = w.assign(w / 2)\n---\nsess.run(Ops.half)\n": "body of a class",
    "class Ops:\n    total = tf.reduce_sum(w)\n---\nsess.run(Ops.total)\n": "body of a class",
    "class Ops:\n    noise = tf.random_normal([])\n---\nsess.run(Ops.noise)\n": "body of a class",
    (
        "g = tf.Graph()\nwith g.as_default():\n    tf.get_variable('v', [])\n"
        "own = tf.Session(graph=g)\nwith own.graph.as_default():\n"
        "    print(tf.trainable_variables())\n"
    ): "which Graph this enters",
    (
        "item = tf.data.Dataset.range(5).make_one_shot_iterator().get_next()\n"
        "def first():\n    with tf.Session() as own:\n        return own.run(item)\n"
        "---\nprint(first(), first())\n"
    ): "one-shot iterator anew",
    (
        "saver = tf.train.Saver()\n---\npath = saver.save(sess, 'm')\n"
        "sess.run(train, {x: data})\nwith tf.Session() as own:\n    saver.restore(own, path)\n"
        "    print(own.run(w))\n"
    ): "take turns",
    "saver = tf.train.Saver()\n---\nprint(saver._var_list)\n": "Saver._var_list",
    "saver = tf.train.Saver()\n---\nprint(saver.saver_def)\n": "saver_def",
    "saver = tf.train.Saver()\n---\nsaver.save(sess, 'm', write_state=False)\n": "write_state",
    "---\ntf.summary.FileWriter('log').reopen()\n": "reopen",
    "mean = tf.train.ExponentialMovingAverage(0.9)\n---\nprint(mean._decay)\n": "_decay",
    "head = tf.layers.Dense(2)\nz = head(y)\n---\nprint(head.scope_name)\n": "scope_name",
    "---\nprint(sess.run(w.initial_value))\n": "initial_value",
    "train = getattr(tf.train, input())(0.1).minimize(loss)\n": "getattr(tf.train",
    "z = tf.contrib.crf.crf_log_likelihood(-y, x, x)\n---\nsess.run(z, {x: 1})\n": "transition",
    (
        "---\nnew = [v for v in [w] if not sess.run(tf.is_variable_initialized(v))]\n"
        "for v in new:\n    print(v)\n"
    ): "always empty",
    "z = tf.nn.rnn_cell.MultiRNNCell([], state_is_tuple=input())\n": "may be no tuple",
    "z = tf.keras.layers.LSTM(2, stateful=True)(x)\n---\nsess.run(z, {x: 1})\n": "layer's state",
    (
        "step = tf.train.GradientDescentOptimizer(0.1)\n"
        "def yes():\n    step.minimize(loss)\n    return loss\n"
        "z = tf.cond(loss > 0, yes, lambda: loss)\n---\nsess.run(z, {x: 1})\n"
    ): "would run this update",
    (
        "p = tf.placeholder_with_default(1.0, [])\nv = tf.Variable(p)\n"
        "---\nsess.run(v.initializer, {p: 3})\n"
    ): "starts from a feed",
    "z = tf.layers.dropout(y, **dict(training=True))\n": "`**` may hide any option",
    "---\nprint(sess.run(tf.get_collection('moving_vars')))\n": "get_collection",
    (
        "def later(op, key):\n    tf.add_to_collection(key, op)\n"
        "later(w.assign(w / 2), tf.GraphKeys.UPDATE_OPS)\n"
        "---\nsess.run(tf.get_collection(tf.GraphKeys.UPDATE_OPS))\n"
    ): "add_to_collection",
    "tf.keras.layers.Dropout(0.5)(y)\ntf.keras.backend.set_learning_phase(1)\n": "learning phase",
    "z = tf.keras.Input(tensor=x)\n---\nsess.run(z, {x: 1})\n": "takes no tensor",
}


@pytest.fixture(scope="module")
def scripts():
    with open_scripts() as opened:
        yield opened


@pytest.mark.tensorflow
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("case", CASES)
def test_the_migrated_program_prints_what_tf1_did(tmp_path, scripts, case, form):
    assert not migrate(tmp_path, case.program, **form, in_place=True).refusals
    with StagedTree(tmp_path) as tree:
        printed = printed_by("model.py", scripts, tree=tree, preload=["tensorflow", "keras"])
    assert_alike(printed, case.printed)


@pytest.mark.parametrize(("code", "named"), LACKING.items())
def test_what_the_added_module_lacks_holds_the_program_back(tmp_path, code, named):
    plan = migrate(tmp_path, Case("", code, "").program, faithful=False).plan
    assert any(named in each.message for each in plan.findings if each.refusal)
    assert all("Session" in text.decode() for text in plan.files(plan.changes).values())


def test_an_assign_method_of_the_projects_own_stays_in_a_branch(tmp_path):
    code = (
        "class Log:\n    def assign(self, name):\n        print(name)\n"
        "def yes():\n    Log().assign('yes')\n    return loss\n"
        "z = tf.cond(loss > 0, yes, lambda: loss)\n---\nsess.run(z, {x: data})\n"
    )
    assert "Log().assign('yes')" in migrate(tmp_path, Case("", code, "").program).text


@pytest.mark.tensorflow
def test_a_draw_that_only_locals_hands_on_is_made_at_each_run(tmp_path, scripts):
    code = (
        "def build():\n    noise = tf.random_normal([])\n    return locals()\n"
        "parts = build()\n---\n"
        "print(sess.run(parts['noise']) == sess.run(parts['noise']))\n"
    )
    migration = migrate(tmp_path, Case("", code, "").program, faithful=False, in_place=True)
    assert not migration.refusals
    with StagedTree(tmp_path) as tree:
        printed = printed_by("model.py", scripts, tree=tree, preload=["tensorflow", "keras"])
    assert printed.startswith("False")


def test_a_setting_may_have_the_name_of_such_a_member(tmp_path):
    code = "import settings\n---\nprint(settings.load().scope_name)\n"
    assert not migrate(tmp_path, Case("", code, "").program, faithful=False).refusals
