import pytest
from click.testing import CliRunner

from tfmigrate_rl.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The command line, in `tmp_path`."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, words, catch_exceptions=False)
