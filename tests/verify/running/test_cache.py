from dataclasses import replace
from pathlib import Path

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
