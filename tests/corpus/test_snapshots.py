"""The text of each migration. `python -m scripts.refresh_corpus` takes new snapshots."""

import pytest

from tests.corpus.programs import ADDED_MODULE, PROGRAMS, definitions, snapshot, stored
from tests.projects import REPOSITORY
from tfmigrate_rl.model.changes import Form

pytestmark = pytest.mark.slow


def assert_is_stored(migration, folder):
    files, wanted = snapshot(migration), stored(folder)
    assert sorted(files) == sorted(wanted)
    for name, text in files.items():
        assert text == wanted[name]


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_migration_is_whole_and_is_the_expected_one(name):
    program = PROGRAMS[name]
    # These are mended only once the model has been run, which a snapshot's rewrite does not do.
    unmended = {"pretrained-half-action": {"keyed-by-name", "missing-value", "static-batch"}}
    assert program.migration.refusals == unmended.get(name, set())
    assert_is_stored(program.migration, program.expected)


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_plain_form_takes_the_expected_programs_and_writes_the_expected_text(name):
    program = PROGRAMS[name]
    assert_is_stored(program.plain_migration, program.expected_plain)
    if migration := program.plain_migration:
        assert migration.refusals == set()
        assert {change.form for change in migration.plan.changes} == {Form.PLAIN}


def test_the_added_module_is_copied_as_it_is_written():
    written = {}
    for path in (REPOSITORY / "tfmigrate_rl/runtime/parts").glob("*.py"):
        written |= definitions(path.read_text(encoding="utf-8"))
    both = (each for x in PROGRAMS.values() for each in (x.migration, x.plain_migration) if each)
    modules = {migration.files.get(ADDED_MODULE, "") for migration in both}
    copied = {each for module in modules for each in definitions(module).items()}
    assert copied and [name for name, text in copied if text != written[name]] == []
