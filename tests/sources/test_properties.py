"""What holds for any program, however it is typed and saved."""

import ast
import os
import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.projects import REPOSITORY, write
from tests.rules.sharing.generator import generate
from tests.rules.sharing.samples import SAMPLES
from tests.sources.notebooks import notebook
from tests.sources.restyling import Style, comments, indentations
from tfmigrate_rl.analysis.skimming import possible_imports
from tfmigrate_rl.engine import planner
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.sources.source import Source

pytestmark = pytest.mark.slow

FOLDERS = [*REPOSITORY.glob("corpus/*/src"), *REPOSITORY.glob("tests/verify/migrations/*/old")]
WRITTEN = [{p.name: p.read_text() for p in sorted(f.glob("*.py"))} for f in sorted(FOLDERS)]
# A switch that TF2 has no need of goes with the comments that explain it.
SWITCH = re.compile(r".*able_(v2_behavior|eager_execution)\(\).*")
programs = st.one_of(
    st.sampled_from(WRITTEN),
    st.sampled_from([sample.files for sample in SAMPLES.values()]),
    st.integers(0, 10_000).map(lambda seed: generate(seed).files),
)
styles = st.builds(
    Style,
    st.sampled_from(["    ", "  ", "\t"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "latin-1"]),
    *[st.booleans()] * 4,
)


def seeded(examples):
    examples *= int(os.environ.get("TFMIGRATE_MORE_EXAMPLES", 1))
    return settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[Phase.generate],
    )


def migrated(files):
    """The files after a rewrite, and the findings without their lines."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        for name, raw in files.items():
            (folder / name).write_bytes(raw)
        plan = planner.plan([folder], Target())
    assert not plan.errors
    verdict = {(Path(f.path).stem, f.code, f.refusal and f.refusal.name) for f in plan.findings}
    return files | {path.name: raw for path, raw in plan.files(plan.changes).items()}, verdict


def text_of(name, raw):
    return Source.decode(Path(name), raw).text


def meaning(files):
    return {Path(name).stem: ast.dump(ast.parse(text_of(name, files[name]))) for name in files}


@seeded(40)
@given(programs, styles)
def test_a_rewrite_keeps_the_style_and_the_style_does_not_change_the_rewrite(program, style):
    before = {name: style.save(source) for name, source in program.items()}
    after, verdict = migrated(before)
    plain, plain_verdict = migrated({name: Style().save(text) for name, text in program.items()})
    assert meaning(after) == meaning(plain) and verdict == plain_verdict
    assert migrated(after)[0] == after
    for name, old in before.items():
        new, text = after[name], text_of(name, after[name])
        compile(new, name, "exec")
        assert comments(text) >= comments(SWITCH.sub("", text_of(name, old)))
        assert set(indentations(text)) <= {style.unit} or not any(indentations(text_of(name, old)))
        assert set(re.findall(rb"\r\n|\r|\n", new)) <= {style.line_end.encode()}
        assert new.count(b"\f") == old.count(b"\f")
        assert new.endswith(style.line_end.encode()) == style.has_last_newline
        assert Source.decode(Path(name), new).encoding == Source.decode(Path(name), old).encoding


@seeded(20)
@given(programs.filter(lambda files: len(files) == 1), st.randoms(use_true_random=False))
def test_the_split_into_cells_does_not_change_the_rewrite(program, random):
    statements = list(map(ast.unparse, ast.parse(Style().save(*program.values())).body))
    cells = "".join(f"{each}\n" + "\0" * random.randint(0, 1) for each in statements).split("\0")
    after, verdict = migrated({"nets.ipynb": notebook(*cells)})
    whole, whole_verdict = migrated({"nets.ipynb": notebook("".join(cells))})
    # A function that a session's graph code becomes ends with its cell.
    assert meaning(after) == meaning(whole) or "traced" in str(whole)
    assert verdict == whole_verdict
    assert migrated(after)[0] == after


@seeded(20)
@given(programs)
def test_a_line_that_a_rewrite_leaves_as_it_was_has_itself_as_its_origin(program):
    with tempfile.TemporaryDirectory() as scratch:
        plan = planner.plan([write(scratch, program).resolve()], Target())
    for path, text in (each for change in plan.changes for each in change.texts.items()):
        old = [line.strip() for line in plan.sources[path].text.split("\n")]
        new = [line.strip() for line in text.split("\n")]
        for number, line in enumerate(old, 1):
            if "(" in line and old.count(line) == new.count(line) == 1:
                assert text.line_on_disk(new.index(line) + 1) == number, line


IMPORTS = [
    "import a . b as c, d",
    "if x: import e; from .f import g",
    "from .. import (h,  # (see) import (\n  i as j,\n)",
    "from k.l \\\n  import m, \\\n  n",
    "from.o import*",
    "from.import(p)",
    "from é import important",
    "# import (q",
    "x = 'from r '; import s",
    "def t():\n\timport\tu",
]


@seeded(50)
@given(st.lists(st.sampled_from(IMPORTS), max_size=5))
def test_skimming_misses_no_import(statements):
    text, real = "\n".join(statements), set()
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            real |= {(alias.name, 0, "") for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            real |= {(node.module, node.level, alias.name.strip("*")) for alias in node.names}
    found = possible_imports(text)
    assert real <= {(module, level, n) for module, level, names in found for n in ("", *names)}
