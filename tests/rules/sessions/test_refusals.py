"""A session that cannot be lifted is left whole, with a finding at the line in the way."""

import pytest

from tests.projects import clean, migrate
from tests.rules.fallback.samples import rewrite

HEAD = """
import tensorflow as tf
import elsewhere

x = tf.placeholder(tf.float32, [2])
w = tf.Variable([1.0, 2.0])
y = tf.log(w) * x
bump = w.assign_add([1.0, 1.0])
sess = tf.Session()
sess.run(tf.global_variables_initializer())
print(sess.run(y, {x: [1, 2]}))
"""
NETS = """class Net:
  def __init__(self):
    self.scale = tf.placeholder(tf.float32)
    self.out = x * self.scale
nets = [Net() for _ in elsewhere.names]
"""


@pytest.mark.parametrize(
    ("lines", "refusal"),
    [
        ("sess.run(elsewhere.op)  # here", "unknown-fetch"),
        ("sess.run('mul:0')  # here", "unnamed"),
        ("sess.run(y, elsewhere.feeds())  # here", "unknown-feed"),
        ("sess.run(y, {'x:0': [1, 2]})  # here", "unnamed"),
        ("rates = {w: 0.5}  # here", "escapes"),
        ("print(x == y == w)  # here", "tangled"),
        (
            "half = w / 2\nold = tf.Variable(half)  # here\n"
            "sess.run(bump)\nsess.run(old.initializer)",
            "session-state",
        ),
        (
            "v = tf.Variable(1.0, use_resource=True)\nsess.run(v + 1, {v: 2})  # here",
            "unknown-feed",
        ),
        (
            "import threading\nthreading.Thread\nsess.run(y, {x: [1, 2], w: [3, 4]})  # here",
            "unknown-feed",
        ),
        ("sess.run(y, {w: [3, 4], x: sess.run(w)})  # here", "unknown-feed"),
        (
            "tf.summary.scalar('y', y[0], collections=['a'])\n"
            "sess.run(tf.summary.merge(tf.get_collection('a')), {x: [1, 2]})  # here",
            "graph-api",
        ),
        ("sess.run(y, {x: elsewhere.draw(), w: elsewhere.draw()})  # here", "unknown-feed"),
        (
            "sess.run([w.initializer, y], {x: [1, 2]})  # here\n"
            + NETS
            + "nets[0].out - nets[1].out",
            "mixed-start",
        ),
        ("elsewhere.train(sess)  # here", "escapes"),
        ("elsewhere.keep(y)  # here", "escapes"),
        ("elsewhere.model.out = y  # here", "escapes"),
        ("sess.run(y, {x: [1, 2]}, options=elsewhere.o)  # here", "graph-api"),
        ("sess.graph.get_tensor_by_name('y:0')  # here", "unnamed"),
        ("tf.train.export_meta_graph('m')  # here", "graph-api"),
        ("tf.Session('grpc://localhost')  # here", "graph-api"),
        ("t = tf.train.ProximalAdagradOptimizer(0.1).minimize(y)  # here", "graph-api"),
        ("z = tf.keras.layers.BatchNormalization()(y, training=True)  # here", "graph-api"),
        ("other = tf.Session()\nother.run(bump)\nsess.run(bump)  # here", "session-state"),
        (
            "m = tf.keras.models.load_model('m')\nsess.run(w.initializer)  # here",
            "session-state",
        ),
    ],
)
def test_it_is_left_whole(tmp_path, lines, refusal):
    source = clean(HEAD + lines + "\n")
    result = migrate(tmp_path, source, may_assume=False)
    line = source[: source.index("# here")].count("\n") + 1
    causes = [
        (finding.line, finding.refusal.name)
        for finding in result.plan.findings
        if finding.code == "TFM302" and not finding.held_by
    ]
    assert (result.files, causes) == ({}, [(line, refusal)])


@pytest.mark.parametrize(
    "lines",
    [
        (NETS + "gap = nets[0].out - nets[1].out"),
        (NETS + "a, b = nets[:2]\nsess.run([a.out, b.out], {x: [1, 2]})"),
        (NETS + "total = 0\nfor net in nets:\n  total += net.out"),
        (NETS + "sess.run(y, {net.scale: 1 for net in nets})"),
        (NETS + "f = {}\nfor net in nets:\n  f[net.scale] = 1"),
        (
            NETS + "nets = list(map(lambda _: Net(), elsewhere.names))\n"
            "gap = nets[0].out - nets[1].out"
        ),
        (
            "def times(k):\n  return x * k\nt = times(2)\na = t + 1\nb = a + t\n"
            "t = times(3)\nc = a + t\nsess.run([b, c], {x: [1, 2]})\nsess.run(a, {x: [1, 2]})\n"
            "elsewhere.register(times)"
        ),
        ("z = bump + 1\nf = {}\nif elsewhere.a:\n  f[bump] = 1\nsess.run(z, f)"),
        ("z = -y\nif elsewhere.a:\n  z = tf.add(z, bump)\nz = z * 2\nsess.run(z)"),
        ("z = tf.group([bump] if elsewhere.a else [])\nsess.run(z)"),
        ("ops = [w.assign_add(v) for v in elsewhere.vs]\nsess.run(ops[0])"),
        ("a, b = [w.assign(v) for v in elsewhere.vs]\nsess.run(a)"),
        (
            "def pick(c):\n  a, b = w.assign(-w), w.assign(w)\n  return a if c else b\n"
            "op = pick(elsewhere.c)\nsess.run(op)"
        ),
    ],
)
def test_what_no_fixed_functions_can_give_is_put_together_at_run_time(tmp_path, lines):
    result = migrate(tmp_path, clean(HEAD + lines + "\n"))
    assert result.refusals == set()
    assert "functions_of(" in result.text and "sess" not in result.text
    assert sum("put together at run time" in each.message for each in result.plan.notes) == 1


def test_new_functions_do_not_train_with_the_optimizer_of_an_earlier_release(tmp_path):
    old = "class Optimizer:\n    def apply_gradients(self, pairs):\n        return tf.no_op()\n"
    lines = "from tf2_support import Optimizer\n" + NETS + "gap = nets[0].out - nets[1].out\n"
    result = migrate(tmp_path, {"model.py": HEAD + lines, "tf2_support.py": old})
    assert "model.py" not in result.files and "old-support" in result.refusals


SHARED = """
    import tensorflow as tf

    def nudge(variable):
        return tf.assign_add(variable, 1.0)

    def evaluate(sess, tensor):
        return sess.run(tensor)
"""


def script(*lines):
    head = ["import tensorflow as tf", "import shared", "w = tf.Variable(1.0)"]
    start = ["op = shared.nudge(w)", "sess = tf.Session()", "sess.run(op)", "sess.run(op)"]
    return "\n".join([*head, *start, *lines, ""])


def test_a_tensor_of_each_object_in_a_known_list_gets_a_call_of_its_own(tmp_path):
    lines = NETS.replace("[Net() for _ in elsewhere.names]", "[Net(), Net()]")
    result = migrate(tmp_path, clean(HEAD + lines + "total = tf.add_n([n.out for n in nets])\n"))
    text = "".join(result.files.values())
    assert "each_out[0](" in text and "each_out[1](" in text


def test_a_stubborn_script_holds_back_only_those_that_share_a_run_with_it(tmp_path):
    stubborn = script("shared.evaluate(sess, op)", "tf.train.export_meta_graph('m')")
    tied = script("shared.evaluate(sess, op)")
    files = {"shared.py": SHARED, "stubborn.py": stubborn, "tied.py": tied, "free.py": script()}
    result = migrate(tmp_path, files, may_break=True)
    assert sorted(result.files) == ["free.py", "shared.py", "tf2_support.py"]
    assert "sess.run(tensor)" in result.files["shared.py"]
    assert any("stubborn.py uses this file" in note.message for note in result.plan.notes)


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("shared_test.py", "tf.train.export_meta_graph('m')"),
        ("draft.py", "tf.train.AdamOptimizer().minimize(loss_to_be_written)"),
    ],
)
def test_a_test_or_a_draft_keeps_no_session_for_others(tmp_path, name, fault):
    run = "shared.evaluate(sess, op)"
    result = migrate(
        tmp_path,
        {"shared.py": SHARED, name: script(run, fault), "a.py": script(run)},
        may_break=True,
    )
    assert sorted(result.files) == ["a.py", "shared.py", "tf2_support.py"]
    assert any(f"{name} uses this file" in note.message for note in result.plan.notes)


@pytest.mark.parametrize("fault", ["pass", "tf.train.export_meta_graph('m')"])
def test_a_test_case_is_lifted_or_else_left_on_every_run(tmp_path, fault):
    case = f"""
        import tensorflow as tf
        import model

        class Case(tf.test.TestCase):
            def test_it(self):
                {fault}
                with tf.variable_scope("a"):
                    net = model.Net()
                with self.test_session() as sess:
                    sess.run(tf.global_variables_initializer())
                    net.act(sess)
    """
    model = """
        import tensorflow as tf

        class Net:
            def __init__(self):
                self.x = tf.placeholder(tf.float32, [])
                self.y = self.x * tf.get_variable("w", [])

            def act(self, sess):
                return sess.run(self.y, {self.x: 1})

        if __name__ == "__main__":
            net, sess = Net(), tf.Session()
            sess.run(tf.global_variables_initializer())
            print(net.act(sess))
    """
    first = rewrite(
        tmp_path, {"model.py": model, "model_test.py": case}, fallback=False, may_break=True
    )
    lifted = ["model_test.py"] if fault == "pass" else []
    assert sorted(first.files) == ["model.py", *lifted, "tf2_support.py"]
    assert rewrite(tmp_path, fallback=False, may_break=True).files == {}


def test_a_file_that_was_not_named_holds_its_program_back(tmp_path):
    result = migrate(tmp_path, {"shared.py": SHARED, "main.py": script()}, paths=["main.py"])
    assert result.files == {}
    assert "outside-paths" in result.refusals


@pytest.mark.parametrize(
    ("run", "note"),
    [
        ("sess.run([bump, w])", "It is now read after."),
        ("sess.run([bump, y], {x: [1, 2]})", "raced this assignment"),
        ("halve = w.assign(w / 2)\nfor _ in 'ab':\n  sess.run([bump, halve])", "in no set order"),
    ],
)
def test_a_race_is_given_an_order_and_reported(tmp_path, run, note):
    result = migrate(tmp_path, clean(HEAD + run + "\n"))
    assert result.refusals == set()
    assert [note in each.message for each in result.plan.notes] == [True]


def test_warnings_about_the_users_own_code_are_not_printed(tmp_path, recwarn):
    result = migrate(tmp_path, clean(HEAD + "print(elsewhere.a is 1)\n"))
    assert result.files and not recwarn.list


def test_a_class_stays_whole_after_its_base_has_lost_the_session(tmp_path):
    base = """
        import tensorflow as tf

        class Base:
            @property
            def sess(self):
                return tf.get_default_session()
    """
    agent = """
        import elsewhere
        import tensorflow as tf
        from base import Base

        class {name}(Base):
            def __init__(self):
                self.x = tf.placeholder(tf.float32, [])
                self.y = tf.log(self.x)

            def act(self):
                return self.sess.run({fetch}, {{self.x: 1}})
    """
    files = {
        "base.py": base,
        "good.py": agent.format(name="Good", fetch="self.y"),
        "stubborn.py": agent.format(name="Stubborn", fetch="elsewhere.op"),
    }
    first = rewrite(tmp_path, files, fallback=False, may_break=True)
    assert sorted(first.files) == ["base.py", "good.py", "tf2_support.py"]
    assert rewrite(tmp_path, fallback=False, may_break=True).files == {}
    stubborn = tmp_path / "stubborn.py"
    stubborn.write_text(stubborn.read_text().replace("elsewhere.op", "self.y"))
    assert "return self.y(1)" in rewrite(tmp_path, fallback=False).files["stubborn.py"]


def test_a_script_means_its_neighbour_and_not_the_checkout_of_the_same_name(tmp_path):
    main = script("print(shared.evaluate(sess, op))", "if __name__ == '__main__':", "  print(1)")
    files = {"shared/__init__.py": "", "shared/shared.py": SHARED, "shared/main.py": main}
    result = migrate(tmp_path, files)
    assert result.refusals == set() and "shared/main.py" in result.files


def test_a_failure_that_comes_before_the_session_is_the_cause(tmp_path):
    source = """
        import tensorflow as tf
        import elsewhere

        def main():
            elsewhere.keep(tf.random_normal([]))
            print(tf.Session().run(tf.ones([])))

        main()
    """
    findings = migrate(tmp_path, source).plan.findings
    assert [x.line for x in findings if x.refusal and x.refusal.name == "escapes"] == [5]


def test_an_attribute_that_is_added_to_is_passed_to_its_function(tmp_path):
    lines = NETS + "nets[0].out - nets[1].out\nclass Sum:\n  def __init__(self):\n"
    lines += (
        "    self.total = 0\n    self.total += w * x\n    self.total += w\n"
        "s = Sum()\nsess.run(s.total, {x: [1, 2]})\n"
    )
    assert "functions_of(build_total, self.total, x)" in migrate(tmp_path, clean(HEAD + lines)).text


def test_a_variable_is_fed_through_a_dict_just_above_the_run(tmp_path):
    result = migrate(tmp_path, clean(HEAD + "f = {x: [1, 2], w: [3, 4]}\nout = sess.run(y, f)\n"))
    assert "with overridden(w, [3, 4]):" in result.text


def test_a_comment_about_keras_declines_nothing(tmp_path):
    lines = """# The layers are modelled on those of keras.
class Wide:
  def __init__(self):
    self.hidden = 2 * y
class Narrow:
  pass
net = Wide() if elsewhere.flag else Narrow()
sess.run([y, net.hidden], {x: [1, 2]})
"""
    assert migrate(tmp_path, clean(HEAD + lines)).refusals == set()


def test_a_session_is_not_closed_through_an_object_whose_class_is_not_in_sight(tmp_path):
    agents = """
        import tensorflow as tf

        class Agent:
            def __init__(self):
                self.x = tf.placeholder(tf.float32, [])
                self.y = tf.tanh(self.x)
                self.sess = tf.Session()

            def act(self):
                return self.sess.run(self.y, {self.x: 1})

        def logged(value):
            tf.summary.scalar("value", value)
            return tf.summary.merge_all()
    """
    main = """
        import sys
        import agents

        agent = getattr(agents, sys.argv[1])()
        print(agent.act())
        agent.sess.close()
    """
    result = migrate(tmp_path, {"agents.py": agents, "main.py": main})
    assert result.refusals == set()
    assert "sess" not in result.files["main.py"]
    assert "merge_all" not in result.files["agents.py"]
