import ast
import json
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from tfmigrate_rl.analysis.tf_api import (
    Effect,
    Role,
    entry,
    entry_of,
    names_of,
    tables,
)
from tfmigrate_rl.analysis.tf_api.forms import Adapted, Carried, Layer, Recipe
from tfmigrate_rl.analysis.tf_api.signatures import of_target
from tfmigrate_rl.analysis.tf_api.topics import ENTRIES
from tfmigrate_rl.rules.spellings.choosing import RECIPES
from tfmigrate_rl.runtime import bundle, parts

ADDED = {each.name.removeprefix("support.") for each in ENTRIES if each.name.startswith("support.")}
OF_TF1 = [each for each in ENTRIES if not each.name.startswith("support.")]

MISSING_IN_TF1 = """
import functools, json, sys
import tensorflow as tf

def exists(name):
    try:
        functools.reduce(getattr, name.split("."), tf)
    except AttributeError:
        return False
    return True

print(json.dumps([name for name in json.load(sys.stdin) if not exists(name)]))
"""


def all_entries():
    """Every function and class of TF 1.15, and every other name that the table declares."""
    names = {*tables.parameters("tf1"), *tables.renames(), *(each.name for each in ENTRIES)}
    return [entry(name) for name in sorted(names)]


def test_no_name_is_declared_twice():
    assert [name for name, count in Counter(x.name for x in ENTRIES).items() if count > 1] == []


def test_each_public_name_of_the_added_module_has_an_entry():
    """A rule can write no other name: the module could not be assembled."""
    trees = (ast.parse(path.read_text()) for path in Path(parts.__file__).parent.glob("*.py"))
    statements = (x for tree in trees for x in tree.body)
    own = "\n".join(
        ast.unparse(x) for x in statements if not isinstance(x, ast.Import | ast.ImportFrom)
    )
    public = {name for name in bundle.defined_names(own) if not name.startswith("_")}
    assert len(public) > 100
    assert public - ADDED == set()


def test_the_added_module_can_define_each_name_that_has_an_entry():
    assert ADDED - bundle.defined_names(bundle.render(ADDED)) == set()


def test_each_target_exists():
    targets = {each.target for each in all_entries()} - {""}
    adapters = {x.form.adapter for x in OF_TF1 if isinstance(x.form, Layer)} - {""}
    added = {x.split(".")[1] for x in targets if x.startswith("support.")} | adapters
    native = [x.replace("tf.", "tensorflow.", 1) for x in targets if not x.startswith("support.")]
    assert len(added) > 50 and len(native) > 300
    assert added - ADDED == set()
    assert [name for name in native if not tables.tf2_has(name)] == []


def test_forms_that_move_arguments_know_both_signatures():
    moving = [x for x in all_entries() if isinstance(x.form or x.successor, Carried | Layer)]
    assert len(moving) > 400
    assert [x.name for x in moving if not (x.signature and of_target(x.target))] == []


def test_renamed_and_added_arguments_exist():
    for each in OF_TF1:
        if isinstance(each.form, Carried):
            assert each.form.renames.keys() <= each.signature.defaults.keys(), each.name
            written = {*each.form.renames.values(), *each.form.adds}
            assert written <= of_target(each.target).defaults.keys(), each.name


def test_each_recipe_is_used_and_has_a_function():
    used = {each.form.recipe for each in OF_TF1 if isinstance(each.form, Adapted)}
    assert used == set(Recipe) == RECIPES.keys()


def test_each_role_is_held_by_some_name():
    assert set(Role) - {each.role for each in all_entries()} == set()


@pytest.mark.parametrize(
    ("name", "role", "effects", "target"),
    [
        ("log", Role.OPERATION, Effect.NONE, "tf.math.log"),
        ("random_normal", Role.OPERATION, Effect.RANDOM, "tf.random.normal"),
        ("math.log", Role.OPERATION, Effect.NONE, ""),
        ("train.AdamOptimizer.minimize", Role.OPTIMIZER, Effect.NONE, "support.Adam"),
        ("train.Supervisor", Role.SESSION, Effect.NONE, ""),
        ("contrib.slim.dropout", Role.LAYER_FUNCTION, Effect.RANDOM, "tf.keras.layers.Dropout"),
        ("contrib.rnn.UGRNNCell", Role.LAYER_CLASS, Effect.CREATES_VARIABLES | Effect.BY_SCOPE, ""),
        ("keras.layers.GaussianNoise", Role.KERAS_STATELESS, Effect.RANDOM, ""),
        (
            "contrib.framework.nest.map_structure",
            Role.OPERATION,
            Effect.CALLS_BACK,
            "tf.nest.map_structure",
        ),
        ("io.gfile.exists", Role.HOST, Effect.NONE, ""),
    ],
)
def test_a_look_up(name, role, effects, target):
    found = entry(name)
    assert (found.role, found.effects, found.target) == (role, effects, target)


def test_signatures_are_tf1s_and_the_added_modules():
    assert entry("nn.dropout").parameters[:2] == ("x", "keep_prob")
    assert entry("nn.rnn_cell.LSTMStateTuple").parameters == ("c", "h")
    assert entry("contrib.slim.layers.l2_regularizer").parameters == ("scale", "scope")
    assert entry("support.Normal").parameters == ("loc", "scale")
    assert entry("float32").signature is None


def test_a_full_name_is_looked_up_only_if_it_is_tensorflows_or_the_added_modules():
    assert entry_of("tensorflow.compat.v1.Session").role is Role.SESSION
    assert entry_of("agents.tf2_support.LSTMCell").role is Role.LAYER_CLASS
    assert entry_of("tf2_support.lazy_flags.rate").role is Role.HOST
    assert entry_of("requests.Session") is None
    assert entry_of("my_tf2_support.LSTMCell") is None


def test_only_plain_sessions_are_rewritten():
    assert names_of(Role.SESSION, rewritten=True) == {"Session", "InteractiveSession"}
    assert "train.MonitoredSession" in names_of(Role.SESSION)


@pytest.mark.tf1
def test_tf1_has_each_name_that_has_a_form(tf1_python):
    # tf-slim's `layers` is the `contrib.layers` of TF1.
    names = [x.name.replace("slim.layers.", "layers.") for x in OF_TF1 if x.form]
    # TensorFlow hides these packages, which code imports all the same.
    hidden = ("python.", "examples.", "contrib.learn.python.")
    names = [name for name in names if not name.startswith(hidden)]
    done = subprocess.run(
        [tf1_python, "-c", MISSING_IN_TF1],
        input=json.dumps(names),
        capture_output=True,
        text=True,
        check=True,
    )
    assert json.loads(done.stdout.splitlines()[-1]) == []
