"""The text of each migration. `python -m scripts.refresh_corpus` takes new snapshots."""

import pytest

from tests.corpus.programs import ADDED_MODULE, PROGRAMS, definitions
from tests.projects import REPOSITORY

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_migration_is_whole_and_is_the_expected_one(name):
    program = PROGRAMS[name]
    assert program.migration.refusals == set()
    snapshot = program.snapshot()
    assert sorted(snapshot) == sorted(path.name for path in program.expected.glob("*.*"))
    for file, text in snapshot.items():
        assert text == (program.expected / file).read_text(encoding="utf-8")


def test_the_added_module_is_copied_as_it_is_written():
    written = {}
    for path in (REPOSITORY / "tfmigrate_rl/runtime/parts").glob("*.py"):
        written |= definitions(path.read_text(encoding="utf-8"))
    modules = {program.migration.files.get(ADDED_MODULE, "") for program in PROGRAMS.values()}
    copied = {each for module in modules for each in definitions(module).items()}
    assert copied and [name for name, text in copied if text != written[name]] == []
