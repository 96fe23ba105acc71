import os

import pytest

from tests.projects import write
from tfmigrate_rl.sources import store as store_module
from tfmigrate_rl.sources.store import Store, code_digest


@pytest.mark.parametrize(
    "damage", [lambda raw: raw[:-1], lambda raw: raw.replace(b"[1]", b"[2]"), lambda raw: b""]
)
def test_a_damaged_entry_is_missing(tmp_path, damage):
    store = Store("entries", tmp_path)
    store.write("key", b"[1]")
    assert store.read("key") == b"[1]"
    path = store.folder / "key.entry"
    path.write_bytes(damage(path.read_bytes()))
    assert store.read("key") is None


def test_a_store_that_cannot_be_written_is_empty(tmp_path):
    (tmp_path / "file").touch()
    store = Store("entries", tmp_path / "file")
    store.write("key", b"1")
    assert store.read("key") is None


def test_entries_long_unused_are_deleted(tmp_path):
    store = Store("entries", tmp_path)
    for key in ("unused", "used"):
        store.write(key, b"1")
        os.utime(store.folder / f"{key}.entry", (0, 0))
    store.read("used")
    Store("entries", tmp_path).write("new", b"1")
    assert (store.read("unused"), store.read("used")) == (None, b"1")


def test_the_digest_of_the_tool_follows_its_code_and_tables(tmp_path, monkeypatch):
    monkeypatch.setattr(store_module, "_PACKAGE", write(tmp_path, {"probe/jobs/a.py": "x = 1\n"}))
    whole, probe = code_digest(), code_digest("probe")
    write(tmp_path, {"probe/__pycache__/a.pyc": "", "analysis/names.tsv": "log\n"})
    assert code_digest() != whole and code_digest("probe") == probe
    write(tmp_path, {"probe/jobs/a.py": "x = 2\n"})
    assert code_digest("probe") != probe
