"""Short programs in `idioms/`, with what TF 1.15 printed for each. This records that anew:

python -m tests.rules.sessions.idiom_cases TF1_PYTHON

A case starts with `### title`, and a `+` before the title leaves it to the exhaustive run. Its
code goes into `PROGRAM`: the first part builds graph, and the part after `---` runs after training.
Code that begins with the imports of `PROGRAM` is a whole program.
"""

import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.corpus.programs import printed_by
from tests.verify.running.scripts import open_scripts
from tfmigrate_rl.verify.running.staging import StagedTree

FOLDER = Path(__file__).with_name("idioms")
PROGRAM = """import numpy as np
import tensorflow as tf
{imports}
x = tf.placeholder(tf.float32, [None, 3], name="x")
w = tf.get_variable("w", initializer=np.arange(6, dtype=np.float32).reshape(3, 2) / 10)
y = tf.matmul(x, w, name="y")
loss = tf.reduce_mean(tf.square(y - 1))
{build}
data = np.arange(6, dtype=np.float32).reshape(2, 3) / 7
sess = tf.Session()
sess.run(tf.global_variables_initializer())
for i in range(2):
    sess.run(train, {{x: data}})
{run}print(sess.run(w).sum())
"""
_TRAINS = "train = tf.train.GradientDescentOptimizer(0.1).minimize(loss)\n"
_ANSWER = ">>> TF 1.15\n"


@dataclass(frozen=True)
class Case:
    title: str
    code: str
    printed: str

    @property
    def program(self):
        if self.code.startswith("import numpy as np\nimport tensorflow as tf\n"):
            return self.code
        build, _, run = self.code.partition("---\n")
        imports = re.findall(r"(?m)^(?:from|import) .*\n", build)
        build = re.sub(r"(?m)^(?:from|import) .*\n", "", build)
        build += "" if re.search(r"(?m)^ *train = ", build) else _TRAINS
        return PROGRAM.format(imports="".join(imports), build=build, run=run)


def cases_in(path):
    for text in path.read_text().split("### ")[1:]:
        title, _, rest = text.partition("\n")
        code, _, printed = rest.partition(_ANSWER)
        yield Case(title, code, printed)


def _recorded(case, scripts, python):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.py").write_text(case.program)
        with StagedTree(Path(folder)) as tree:
            options = {"tree": tree, "python": python, "preload": ["tensorflow"]}
            printed = printed_by("model.py", scripts, **options)
    return f"### {case.title}\n{case.code}{_ANSWER}{printed}"


if __name__ == "__main__":
    with open_scripts() as opened:
        for file in FOLDER.glob("*.txt"):
            texts = [_recorded(each, opened, sys.argv[1]) for each in cases_in(file)]
            file.write_text("\n".join(texts))
