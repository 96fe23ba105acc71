import os
import shutil
from dataclasses import replace
from pathlib import Path

from tfmigrate_rl.verify import cache as cache_module
from tfmigrate_rl.verify.cache import VerdictCache
from tfmigrate_rl.verify.running.interpreters import Interpreter


def test_a_value_is_found_by_a_later_run(tmp_path, monkeypatch):
    monkeypatch.setenv("TFMIGRATE_CACHE_DIR", str(tmp_path))
    cache = VerdictCache()
    cache.put(cache.key("tree", {"a": 1, "b": Path("x")}), {"verdict": "differs"})
    later = VerdictCache(tmp_path)
    assert later.get(later.key("tree", {"b": "x", "a": 1})) == {"verdict": "differs"}
    assert later.get(later.key("tree", {"b": "x", "a": 2})) is None


def test_upgrading_any_package_changes_the_fingerprint():
    before = Interpreter(Path("python"), (3, 11), {"numpy": "1.26"})
    assert before.fingerprint != replace(before, distributions={"numpy": "2.0"}).fingerprint


def test_editing_the_verifier_changes_the_digest(tmp_path, monkeypatch):
    shutil.copytree(Path(cache_module.__file__).parents[1] / "probe", tmp_path / "probe")
    monkeypatch.setattr(cache_module, "__file__", str(tmp_path / "verify/cache.py"))
    before = cache_module._verifier_digest.__wrapped__()
    (tmp_path / "probe/process/guard.py").write_text("")
    assert cache_module._verifier_digest.__wrapped__() != before


def test_a_damaged_or_unwritable_store_acts_as_empty(tmp_path):
    cache = VerdictCache(tmp_path)
    cache.put("key", [1])
    (cache.folder / "key.json").write_text("[1")
    assert cache.get("key") is None
    blocked = VerdictCache(cache.folder / "key.json")
    blocked.put("key", [1])
    assert blocked.get("key") is None


def test_entries_long_unused_are_deleted(tmp_path):
    cache = VerdictCache(tmp_path)
    for key in ("unused", "used"):
        cache.put(key, 1)
        os.utime(cache.folder / f"{key}.json", (0, 0))
    cache.get("used")
    VerdictCache(tmp_path).put("new", 1)
    assert (cache.get("unused"), cache.get("used")) == (None, 1)
