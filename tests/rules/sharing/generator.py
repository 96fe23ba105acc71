"""Random TF1 libraries that share variables by scope, each with calls to make on it.

Every tensor has two columns, so that any two variables of one name fit. Many calls are invalid
under TF1's rules for reuse. `observer.py` finds that out on real TF1, and drops them.
"""

import random
from dataclasses import dataclass, field

SCOPES = ("a", "b", "a/b", "q", "q2")
NAMES = ("fc", "out", "dense")
ACTIVATIONS = ("", "", "", ", activation=tf.tanh", ", activation=tf.nn.softsign")
IMPORTS = ("import tensorflow as tf", "import tensorflow.compat.v1 as tf")


@dataclass
class Program:
    files: dict
    calls: list
    """Statements on the module `nets` and an array `x`. Those that set `y` are observed."""


@dataclass
class Place:
    """What the code being written can refer to."""

    parameters: tuple = ()
    helpers: tuple = ()
    depth: int = 0
    in_scope: bool = False
    has_initializer: bool = False
    counter: str = ""
    captured: list = field(default_factory=list)

    def inner(self, **changes):
        changes = {"depth": self.depth + 1, "captured": list(self.captured), **changes}
        return Place(**{**vars(self), **changes})


def generate(seed):
    return _Writer(random.Random(seed)).program()


def _indent(lines):
    return ["    " + line for line in lines]


class _Writer:
    def __init__(self, rng):
        self.rng = rng
        self.count = 0
        self.has_callback = False
        self.header = rng.choice(IMPORTS)
        # Most programs use few features, or nearly all would need the keyed table.
        rare = "helpers computed captured readers slim templates graphs reset objects plain"
        rate = rng.choice((0.1, 0.3, 0.6))
        self.features = {name for name in rare.split() if rng.random() < rate}
        if "compat" in self.header:
            self.features.discard("slim")

    def chance(self, probability, feature=None):
        return (feature is None or feature in self.features) and self.rng.random() < probability

    def fresh(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def program(self):
        blocks, helpers = [self.header], []
        for _ in range(self.rng.randint(1, 3) if "helpers" in self.features else 0):
            name = self.fresh("block")
            place = Place(self.parameters(), tuple(helpers), depth=1)
            blocks += self.function(name, place)
            helpers.append(name)
        nets, calls, setup = [self.header], [], []
        helpers = [f"blocks.{name}" for name in helpers]
        nets += ["import blocks"] * bool(helpers)
        if self.chance(0.4, "helpers"):
            name = self.fresh("_local")
            nets += self.function(name, Place(self.parameters(), tuple(helpers), depth=1))
            helpers.append(name)
        if helpers and self.chance(0.3):
            nets += ["", "", "def _under(build, x, name='a', reuse=None, flag=False):"]
            nets += _indent([f"with tf.variable_scope({self.scope_name(Place(('name',)))}):"])
            nets += _indent(_indent(["return build(x, name, reuse, flag)"]))
        for _ in range(self.rng.randint(1, 3)):
            place = Place(self.parameters(), tuple(helpers))
            self.has_callback = any("_under" in line for line in nets)
            if self.chance(0.3):
                nets += self.model_class(place, setup, calls)
            else:
                name = self.fresh("net")
                nets += self.function(name, place, entry=True)
                calls += [f"y = nets.{name}(x{self.options()})" for _ in range(3)]
        if "helpers" in self.features and self.chance(0.5):
            # A second public entry that imports nothing, and is tied to the rest by names alone.
            name = self.fresh("side")
            extra = [self.header, *self.function(name, Place(self.parameters()), entry=True)]
            calls += [f"y = side.{name}(x{self.options()})" for _ in range(2)]
        else:
            extra = []
        nets += self.readers(calls) if "readers" in self.features else []
        if "reset" in self.features:
            nets += ["", "", "def restart():", "    tf.reset_default_graph()"]
            # Objects that outlive their graph cannot be used again, so only functions follow.
            after = [call for call in calls if call.startswith(("y = nets.", "y = side."))]
            tail = ["nets.restart()", *self.rng.sample(after, min(3, len(after)))]
        else:
            tail = []
        self.rng.shuffle(calls)
        files = {"nets.py": nets, "blocks.py": blocks, "side.py": extra}
        texts = {name: "\n".join(lines) + "\n" for name, lines in files.items() if len(lines) > 1}
        return Program(texts, setup + calls + tail)

    def parameters(self):
        computed = ("name",) if self.chance(0.6, "computed") else ()
        return computed + tuple(name for name in ("reuse", "flag") if self.chance(0.5))

    def options(self):
        name, reuse = self.rng.choice(SCOPES), self.rng.choice((None, False, True, True))
        return f", {name!r}, {reuse}, {self.chance(0.5)}"

    def function(self, name, place, entry=False):
        body = ["x = tf.convert_to_tensor(x)"] * entry + self.block(place)
        head = f"def {name}(x, name='a', reuse=None, flag=False):"
        return ["", "", head, *_indent([*body, "return x"])]

    def model_class(self, place, setup, calls):
        name, has_graph = self.fresh("Model"), self.chance(0.7, "graphs")
        body = ["x = tf.convert_to_tensor(x)", *self.block(place)]
        start = ["self.graph = tf.Graph()"] if has_graph else ["self.size = 2"]
        if has_graph:
            body = ["with self.graph.as_default():", *_indent(body)]
        elif self.chance(0.7, "templates") and place.helpers:
            helper = self.rng.choice(place.helpers)
            start.append(f"self.tower = tf.make_template({self.rng.choice(SCOPES)!r}, {helper})")
            body += self.scoped(place, ["x = self.tower(x)"])
        elif self.chance(0.7, "objects"):
            start.append(f"self.head = tf.layers.Dense(2{self.layer_options(Place())})")
            body += self.scoped(place, ["x = self.head(x)"])
        builds_early = self.chance(0.4)
        if builds_early:
            start.append("self.output = self.apply_to(x, name, reuse, flag)")
        signature = "(self, x, name='a', reuse=None, flag=False):"
        lines = [f"def __init__{signature}", *_indent(start), ""]
        lines += [f"def apply_to{signature}", *_indent([*body, "return x"])]
        for _ in range(2):
            instance = self.fresh("model")
            made = f"{instance} = nets.{name}(x{self.options()})"
            setup.append(made + f"; y = {instance}.output" * builds_early)
            calls += [f"y = {instance}.apply_to(x{self.options()})" for _ in range(2)]
        return ["", "", f"class {name}:", *_indent(lines)]

    def readers(self, calls):
        lines = []
        for _ in range(self.rng.randint(1, 2)):
            name, scope = self.fresh("listing"), self.rng.choice((*SCOPES, "a/", "b/a"))
            reader = self.rng.choice(
                (
                    f"tf.trainable_variables({scope!r})",
                    f"tf.get_collection(tf.GraphKeys.GLOBAL_VARIABLES, scope={scope!r})",
                    f"[v for v in tf.global_variables() if {scope!r} in v.name]",
                    "tf.trainable_variables()",
                )
            )
            lines += ["", "", f"def {name}():", f"    return {reader}"]
            calls += [f"listed = nets.{name}()"] * 2
        return lines

    def block(self, place):
        count = self.rng.randint(1, 3 if place.depth < 2 else 2)
        return [line for _ in range(count) for line in self.statement(place)]

    def statement(self, place):
        if place.depth < 3 and self.chance(0.35 if place.in_scope else 0.8):
            return self.scope(place)
        if place.depth < 3 and not place.counter and self.chance(0.12):
            counter = self.fresh("i")
            return [
                f"for {counter} in range(2):",
                *_indent(self.block(place.inner(counter=counter))),
            ]
        if place.depth < 3 and "flag" in place.parameters and self.chance(0.15):
            return ["if flag:", *_indent(self.block(place.inner()))]
        if place.helpers and self.chance(0.4):
            helper, name = self.rng.choice(place.helpers), self.scope_name(place)
            if self.has_callback and self.chance(0.4):
                return [f"x = _under({helper}, x, {name}, {self.reuse(place)})"]
            return [f"x = {helper}(x, {name}, {self.reuse(place)}, flag)"]
        return self.creator(place)

    def scoped(self, place, lines):
        return [f"with tf.variable_scope({self.scope_name(place)}):", *_indent(lines)]

    def scope_name(self, place, choices=SCOPES):
        name = self.rng.choice(choices)
        if "name" in place.parameters and self.chance(0.6):
            return self.rng.choice(("name", f"name + '/{name}'", f"'%s_{name}' % name"))
        if place.counter and self.chance(0.7, "computed"):
            return f"'{name}{{}}'.format({place.counter})"
        return repr(name)

    def reuse(self, place):
        if "reuse" in place.parameters and self.chance(0.5):
            return "reuse"
        return self.rng.choice(("None", "None", *["tf.AUTO_REUSE"] * 4))

    def scope(self, place):
        arguments, inner = [self.scope_name(place)], place.inner(in_scope=True)
        reuse = "True" if self.chance(0.04) else self.reuse(place)
        if place.captured and self.chance(0.6):
            arguments = [self.rng.choice(place.captured)]
            inner.has_initializer = False
        elif self.chance(0.1, "captured"):
            arguments = ["tf.get_variable_scope()"]
        elif self.chance(0.1, "captured"):
            arguments = [f"tf.VariableScope(tf.AUTO_REUSE, {self.rng.choice(SCOPES)!r})"]
            inner.has_initializer = False
        elif self.chance(0.1):
            arguments, reuse = ["None", f"default_name={self.rng.choice(SCOPES[:2])!r}"], "None"
        arguments += [f"reuse={reuse}"] * (reuse != "None")
        if self.chance(0.2):
            arguments.append(f"initializer=tf.constant_initializer({self.number()})")
            inner.has_initializer = True
        head, first = f"with tf.variable_scope({', '.join(arguments)})", []
        if self.chance(0.4, "captured"):
            name = self.fresh("scope")
            head += f" as {name}"
            place.captured.append(name)
            if "reuse" in place.parameters and self.chance(0.5):
                first = ["if reuse:", f"    {name}.reuse_variables()"]
        elif "reuse" in place.parameters and self.chance(0.1):
            first = ["if reuse:", "    tf.get_variable_scope().reuse_variables()"]
        return [f"{head}:", *_indent(first + self.block(inner))]

    def number(self):
        return round(self.rng.uniform(0.3, 0.7), 3)

    def initializer(self, place, keyword, size):
        if place.has_initializer and self.chance(0.6):
            return ""
        values = [self.number() for _ in range(size)]
        return f", {keyword}=tf.constant_initializer({values})"

    def layer_options(self, place):
        name = f", name={self.scope_name(place, NAMES)}" if self.chance(0.55) else ""
        start = self.initializer(place, "kernel_initializer", 4)
        return self.rng.choice(ACTIVATIONS) + start + name + ", trainable=False" * self.chance(0.04)

    def creator(self, place):
        if self.chance(0.25):
            name = self.scope_name(place, ("w", "gain"))
            return [
                f"x = x * tf.get_variable({name}, [2]{self.initializer(place, 'initializer', 2)})"
            ]
        if self.chance(0.2, "plain"):
            return [f"x = x + tf.Variable([{self.number()}, {self.number()}], name='shift')"]
        if self.chance(0.4, "slim"):
            name = f", scope={self.scope_name(place, NAMES)}" if self.chance(0.5) else ""
            start = self.initializer(Place(), "weights_initializer", 4)
            return [f"x = tf.contrib.layers.fully_connected(x, 2{start}{name})"]
        if self.chance(0.3, "objects"):
            layer = f"tf.layers.Dense(2{self.layer_options(place)})"
            if self.chance(0.5):
                return [f"x = {layer}(x)"]
            name = self.fresh("layer")
            return [f"{name} = {layer}", f"x = {name}({name}(x))"]
        reuse = f", reuse={self.reuse(place)}" if self.chance(0.15) else ""
        return [f"x = tf.layers.dense(x, 2{self.layer_options(place)}{reuse})"]
