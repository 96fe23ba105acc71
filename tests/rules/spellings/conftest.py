import pytest

from tests.projects import migrate
from tfmigrate_rl.rules import spellings

RULES = (spellings.RULE, spellings.COMPAT_RULE)


@pytest.fixture
def respell(tmp_path):
    """Runs the spelling rules in place."""

    def run(files, **options):
        options["may_break"] = True  # the other rules' TF1 stays
        return migrate(tmp_path, files, rules=RULES, in_place=True, **options)

    return run
