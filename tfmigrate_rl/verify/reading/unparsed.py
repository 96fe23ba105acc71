"""Reads what can be read of a file that does not parse, such as a Python 2 script."""

from __future__ import annotations

from tfmigrate_rl.verify.reading.code import Code

MAX_REPAIRS = 200


def salvaged(code: Code) -> Code:
    """The same files, less the lines that keep them from parsing. They are never run."""
    files = {
        path: _repaired(content) if code.syntax_error(path) else content
        for path, content in code.files.items()
    }
    return Code(files, code.folder)


def _repaired(content: bytes) -> bytes:
    # Python 2 read a tab as reaching the next multiple of eight.
    lines = content.decode("ascii", "ignore").expandtabs(8).splitlines()
    for _ in range(MAX_REPAIRS):
        text = "\n".join(lines).encode()
        problem = Code({"": text}, "").syntax_error("")
        if problem is None:
            return text
        place = min(int(problem.partition(":")[0]), len(lines)) - 1
        line = lines[place]
        indent, statement = line[: len(line) - len(line.lstrip())], line.strip()
        if not statement:
            break
        if statement.startswith("except"):
            harmless = "except Exception:"
        else:
            harmless = "if True:" if statement.endswith(":") else "pass"
        # A line that is still at fault once it is harmless continued the one before it.
        is_continuation = statement == harmless or "unexpected indent" in problem
        lines[place] = "" if is_continuation else indent + harmless
    return b""
