"""What holds for every lifted program. `tests/corpus` has their texts and their numbers."""

import re

import pytest

from tests.corpus.programs import ADDED_MODULE, PROGRAMS
from tfmigrate_rl.editing.layout import comments

pytestmark = pytest.mark.slow

TF1_WORDS = r"\b(Session|feed_dict|placeholder|variable_scope|get_collection|compat)\b"


@pytest.mark.parametrize("name", [name for name in PROGRAMS if name.startswith("sessions/")])
def test_it_becomes_native_and_keeps_its_comments(name):
    program = PROGRAMS[name]
    assert program.migration.files and program.migration.refusals == set()
    for file in program.migration.files.keys() - {ADDED_MODULE}:
        text = program.migration.files[file]
        assert set(comments((program.source / file).read_text())) <= set(comments(text))
        assert not re.search(TF1_WORDS, re.sub(r'""".*?"""|#[^\n]*', "", text, flags=re.DOTALL))
