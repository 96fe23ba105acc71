"""Private copies of a project, with new file contents laid over it, for jobs to run in."""

import contextlib
import hashlib
import os
import re
import shutil
import stat
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Self

from tfmigrate_rl.model.errors import SetupError
from tfmigrate_rl.sources.source import SUFFIXES
from tfmigrate_rl.verify.running import notebooks

MEGABYTE = 1 << 20
CODE_SUFFIXES = frozenset({*SUFFIXES, ".pyi", ".so", ".dylib"})
IGNORED_NAMES = frozenset(
    {".git", ".hg", ".svn", ".tox", ".nox", ".eggs", ".ipynb_checkpoints", "node_modules"}
    | {"__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis"}
)
_MANUAL = re.compile(r"(?i)readme.*|.*\.(md|rst|sh|bash)")
ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta", "bin/activate_this.py")

# Settings and small pretrained weights are copied; anything past these bounds is a data set.
MAX_DATA_FILE_BYTES = 16 * MEGABYTE
MAX_DATA_BYTES = 64 * MEGABYTE
MAX_DATA_FILES_PER_FOLDER = 200
MAX_DATA_FILES = 2000


class StagingError(SetupError):
    """A project could not be copied. The message names the file and the cause."""


class StagedTree:
    """A snapshot of the folder `source`. `overlay` replaces or adds files.

    No copy holds a link out of itself, so nothing that is written in one reaches the project.
    """

    def __init__(self, source: Path, overlay: Mapping[Path, bytes] | None = None) -> None:
        self.source = source.resolve()
        if not self.source.is_dir():
            raise StagingError(f"{source} is not a folder")
        self._lock = threading.Lock()
        self._idle: list[Path] = []
        self._is_closed = False
        self._folder = tempfile.TemporaryDirectory(
            prefix="tfmigrate-tree-", ignore_cleanup_errors=True
        )
        self._home = Path(self._folder.name).resolve()
        self._snapshot = self._home / "snapshot"
        try:
            self._copy_project()
            for path, content in (overlay or {}).items():
                self._lay_over(path, content)
            notebooks.make_runnable(map(Path, list(_entries(self._snapshot))))
            self.digest = _digest(self._snapshot)
        except OSError as error:
            self.close()
            raise StagingError(f"could not copy {source} for verification: {error}") from error
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._is_closed = True
        self._folder.cleanup()

    def python_files(self) -> dict[str, bytes]:
        found = (Path(path) for path in _entries(self._snapshot) if path.endswith(SUFFIXES))
        own = (path for path in found if not notebooks.is_loader(path))
        files = [path for path in own if path.is_file() and not path.is_symlink()]
        return {path.relative_to(self._snapshot).as_posix(): path.read_bytes() for path in files}

    def manuals(self) -> list[str]:
        """The texts that may say how to run the project, the nearest to its root first."""
        found = (Path(x) for x in _entries(self._snapshot) if _MANUAL.fullmatch(Path(x).name))
        nearest = sorted(filter(Path.is_file, found), key=lambda path: len(path.parts))
        return [path.read_text("utf-8", "replace") for path in nearest]

    @contextlib.contextmanager
    def private_copy(self) -> Iterator[Path]:
        """A copy that no other job is using. It is lent again only if it comes back unchanged."""
        try:
            with self._lent_copy() as copy:
                yield copy
        finally:
            # An interrupt closed the tree while this copy was being made or written to.
            if self._is_closed:
                self.close()

    @contextlib.contextmanager
    def _lent_copy(self) -> Iterator[Path]:
        with self._lock:
            copy = self._idle.pop() if self._idle else None
        if copy is None:
            # The folder keeps its name, because it may itself be the package.
            copy = Path(tempfile.mkdtemp(dir=self._home), self.source.name or "project")
            try:
                shutil.copytree(self._snapshot, copy, symlinks=True)
            except OSError as error:
                raise StagingError(f"could not copy {self.source}: {error}") from error
        before = _state(copy.parent)
        yield copy
        if _state(copy.parent) == before:
            with self._lock:
                self._idle.append(copy)
        else:
            shutil.rmtree(copy.parent, ignore_errors=True)

    def _copy_project(self) -> None:
        data: list[tuple[int, Path]] = []
        self._copy_folder(Path(), (self.source,), data)
        # Smallest first, so that a data set never crowds out a settings file.
        total = 0
        for count, (size, path) in enumerate(sorted(data)):
            total += size
            if size <= MAX_DATA_FILE_BYTES and total <= MAX_DATA_BYTES and count < MAX_DATA_FILES:
                self._copy_file(path)

    def _copy_folder(
        self, folder: Path, ancestors: tuple[Path, ...], data: list[tuple[int, Path]]
    ) -> None:
        """Copy the code in a folder, and add its other files to `data`."""
        (self._snapshot / folder).mkdir()
        try:
            entries = sorted((self.source / folder).iterdir())
        except PermissionError:
            return
        own_data = []
        for entry in entries:
            path = folder / entry.name
            if entry.name in IGNORED_NAMES or not os.path.exists(entry):
                continue
            real = entry.resolve() if entry.is_symlink() else ancestors[-1] / entry.name
            if entry.is_symlink() and real.is_relative_to(self.source):
                # Kept as a link, so that an overlay shows under both names.
                target = os.path.relpath(real, self.source / folder)
                (self._snapshot / path).symlink_to(target)
            elif entry.is_dir():
                is_loop = any(ancestor.is_relative_to(real) for ancestor in ancestors)
                if not (is_loop or _is_environment(entry) or self._is_ours(real)):
                    self._copy_folder(path, (*ancestors, real), data)
            elif entry.is_file() and entry.suffix in CODE_SUFFIXES:
                self._copy_file(path)
            elif entry.is_file():
                own_data.append((entry.stat().st_size, path))
        # A kind of file that a folder has very many of is a data set.
        kinds = Counter(path.suffix for _, path in own_data)
        data += [each for each in own_data if kinds[each[1].suffix] <= MAX_DATA_FILES_PER_FOLDER]

    def _is_ours(self, folder: Path) -> bool:
        """The project may contain the folder for temporary files."""
        return folder.parent == self._home.parent and folder.name.startswith("tfmigrate-")

    def _copy_file(self, path: Path) -> None:
        original, copy = self.source / path, self._snapshot / path
        if not os.access(original, os.R_OK):
            return
        shutil.copyfile(original, copy)
        if original.stat().st_mode & stat.S_IXUSR:
            copy.chmod(0o755)

    def _lay_over(self, path: Path, content: bytes) -> None:
        if path.is_absolute():
            inside = path if path.is_relative_to(self.source) else path.resolve()
            path = Path(os.path.relpath(inside, self.source))
        copy = (self._snapshot / path).resolve()
        if not copy.is_relative_to(self._snapshot):
            raise StagingError(f"{path} is outside the project {self.source}")
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(content)


def _is_environment(folder: Path) -> bool:
    return any(os.path.exists(folder / marker) for marker in ENVIRONMENT_MARKERS)


def _entries(root: Path) -> Iterator[str]:
    for folder, folders, files in os.walk(root):
        folders.sort()
        for name in (*folders, *sorted(files)):
            yield os.path.join(folder, name)


def _state(root: Path) -> list[tuple[str, int, int, int]] | None:
    try:
        found = [(path, os.lstat(path)) for path in _entries(root)]
    except OSError:
        return None
    return [(path, info.st_size, info.st_mtime_ns, info.st_ctime_ns) for path, info in found]


def _digest(root: Path) -> str:
    digest = hashlib.sha256()
    for path in map(Path, _entries(root)):
        digest.update(os.fsencode(path.relative_to(root)) + b"\0")
        if path.is_symlink():
            digest.update(os.fsencode(path.readlink()) + b"\0")
        elif path.is_file():
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()
