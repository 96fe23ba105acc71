"""One program's way from TF 1.15 through the tool to TF2."""

import enum
import hashlib
import json
import re
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from benchmarks.session_programs.judging.interpreter import SERVER, Answer, Interpreter
from benchmarks.session_programs.judging.plainness import machinery
from benchmarks.session_programs.judging.printed import first_difference
from tfmigrate_rl import api

CONSEQUENCES = ("no-rewrite", "session-stays")
"""Refusals that follow from any other refusal of a session."""


class Outcome(enum.StrEnum):
    PLAIN = "plain"
    NOT_PLAIN = "not plain"
    DECLINED = "declined"
    WRONG = "wrong"
    TOOL_ERROR = "tool error"
    INVALID = "invalid on TF1"
    UNSTABLE = "unstable on TF1"
    """Rounding alone moves its numbers past the tolerance, as Adam does with a gradient of zero."""


@dataclass(frozen=True)
class Trial:
    outcome: Outcome
    detail: str = ""


class Judge:
    def __init__(
        self, tf1_python: str, cache: Path | None = None, tf2_python: str = sys.executable
    ) -> None:
        self._tf1, self._tf2 = Interpreter(tf1_python), Interpreter(tf2_python)
        self._cache = cache

    def close(self) -> None:
        self._tf1.close()
        self._tf2.close()

    def try_program(self, files: Mapping[str, str], folder: Path) -> Trial:
        """Leaves the program in `folder/old`, and its migration in `folder/new`."""
        old, new = _write(folder / "old", files), _write(folder / "new", files)
        expected = self._on_tf1(files, old)
        if expected.failure:
            return Trial(Outcome.INVALID, expected.failure)
        (old / "printed.txt").write_text(expected.printed)
        try:
            result = api.rewrite(new, verify=False)
        except Exception as error:
            return Trial(Outcome.TOOL_ERROR, repr(error)[:200])
        if result.errors:
            return Trial(Outcome.TOOL_ERROR, result.errors[0])
        if result.exit_code:
            return Trial(Outcome.DECLINED, _reasons(result))
        trial = self.try_migration(new, expected.printed)
        if trial.outcome is Outcome.WRONG and _differs_in_numbers_only(old, new):
            nudged = self._tf1.run(old, nudged=True)
            if not nudged.failure and first_difference(expected.printed, nudged.printed):
                return Trial(Outcome.UNSTABLE, trial.detail)
        return trial

    def try_migration(self, folder: Path, expected: str) -> Trial:
        answer = self._tf2.run(folder)
        (folder / "printed.txt").write_text(answer.printed)
        if fault := _fault(answer, expected):
            return Trial(Outcome.WRONG, fault)
        if words := machinery(path.read_text() for path in folder.rglob("*.py")):
            return Trial(Outcome.NOT_PLAIN, ", ".join(words))
        if fault := _fault(self._tf2.run(folder, eagerly=True), expected):
            return Trial(Outcome.NOT_PLAIN, f"run eagerly: {fault}")
        return Trial(Outcome.PLAIN)

    def _on_tf1(self, files: Mapping[str, str], folder: Path) -> Answer:
        if self._cache is None:
            return self._tf1.run(folder)
        key = json.dumps([dict(files), SERVER.read_text()], sort_keys=True)
        entry = self._cache / hashlib.sha256(key.encode()).hexdigest()
        if entry.exists():
            return Answer(entry.read_text())
        answer = self._tf1.run(folder)
        if not answer.failure:
            self._cache.mkdir(parents=True, exist_ok=True)
            entry.write_text(answer.printed)
        return answer


def _write(folder: Path, files: Mapping[str, str]) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def _differs_in_numbers_only(*folders: Path) -> bool:
    texts = ((folder / "printed.txt").read_text() for folder in folders)
    return len({re.sub(r"[-+.e\d\s]+", " ", text) for text in texts}) == 1


def _fault(answer: Answer, expected: str) -> str:
    return answer.failure or first_difference(expected, answer.printed)


def _reasons(result: api.Result) -> str:
    """The first place of each refusal. Findings that only wait for another say nothing new."""
    causes = [each for each in result.findings if each.refusal and not each.held_by]
    reasons: dict[str, str] = {}
    for finding in causes or result.findings:
        name = finding.refusal.name if finding.refusal else finding.code
        reasons.setdefault(name, f"{name} at {finding.path.name}:{finding.line}: {finding.message}")
    specific = [text for name, text in reasons.items() if name not in CONSEQUENCES]
    return "; ".join(specific or reasons.values())
