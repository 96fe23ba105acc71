"""One job's view of the files outside its copy: the real ones, under those that it has written."""

import contextlib
import enum
import functools
import glob
import os
import shutil
from typing import List, Optional, Sequence


class Use(enum.Enum):
    READ = "reads the file, or looks at it"
    READ_LINK = "looks at it, and follows no link"
    READ_CHECKPOINT = "reads the files whose names begin so"
    REPLACE = "writes it, and needs nothing that it held"
    UPDATE = "writes it, and keeps what it held"
    REMOVE = "removes it, with all that is in it"
    MOVE = "moves it elsewhere"


READS = (Use.READ, Use.READ_LINK, Use.READ_CHECKPOINT)
OF_THE_LINK_ITSELF = (Use.READ_LINK, Use.REMOVE, Use.MOVE)


class Overlay:
    """Its state is on disk, so that the processes which a job forks share it."""

    def __init__(self, source: str, copy: str, private: str, own: Sequence[str]) -> None:
        """Paths in the `own` folders are left as they are. `private` is made on the first write."""
        self._source, self._copy, self._own = source, copy, [*own, "/proc"]
        self._files, self._removed = private + "/files", private + "/removed"
        self._real_folder = functools.lru_cache(maxsize=4096)(os.path.realpath)

    def locate(self, path: str, use: Use) -> Optional[str]:
        """Where to do this to a path, or None if at the path itself."""
        if use not in READS:
            self._real_folder.cache_clear()
        elif not self.may_differ(path):
            return None
        real = self._real(path, use)
        if self._is_own(real):
            return None
        private = self._private(real)
        # A link that the job made may lead back out.
        linked = self._real(private, use)
        if linked != private:
            return self.locate(linked, use) or linked
        if use in READS:
            return private if self._is_superseded(real, private, use) else None
        is_device = os.path.exists(real) and not (os.path.isfile(real) or os.path.isdir(real))
        if is_device and use not in OF_THE_LINK_ITSELF:
            return None
        return self._take(real, private, use)

    def may_differ(self, path: str) -> bool:
        """False for most paths of most jobs, at the cost of one system call."""
        path = os.path.abspath(path)
        return _is_in(path, self._source) or os.access(self._files, os.F_OK)

    def forget(self, path: str) -> None:
        """Hide the real file from now on, since the job has removed its own."""
        real = self._real(path, Use.REMOVE)
        if self._is_visible(real):
            with open(self._removed, "ab") as record:
                record.write(os.fsencode(real) + b"\0")

    def names_in(self, folder: str) -> Optional[List[str]]:
        """What a folder holds, or None if a listing of the path itself is right."""
        real = self._real(folder, Use.READ) if self.may_differ(folder) else None
        if real is None or self._is_own(real):
            return None
        private = self._private(real)
        if not os.path.isdir(private):
            return None
        names = os.listdir(real) if self._is_visible(real) else []
        removed = self._removed_paths()
        kept = [name for name in names if os.path.join(real, name) not in removed]
        return kept + sorted(set(os.listdir(private)).difference(kept))

    def as_given(self, path: str) -> str:
        """The name under which the job knows a private path."""
        return path[len(self._files) :] or "/" if _is_in(path, self._files) else path

    def _real(self, path: str, use: Use) -> str:
        folder, name = os.path.split(os.path.abspath(path))
        real = os.path.join(self._real_folder(folder), name)
        is_followed = use not in OF_THE_LINK_ITSELF and os.path.islink(real)
        return os.path.realpath(real) if is_followed and self._is_visible(real) else real

    def _is_own(self, real: str) -> bool:
        return any(_is_in(real, folder) for folder in self._own)

    def _private(self, real: str) -> str:
        if _is_in(real, self._source):
            return os.path.normpath(os.path.join(self._copy, os.path.relpath(real, self._source)))
        return os.path.normpath(self._files + real)

    def _is_superseded(self, real: str, private: str, use: Use) -> bool:
        if use is Use.READ_CHECKPOINT and not os.path.isfile(private):
            # The copy may hold a checkpoint's small index without its large data.
            is_saved = bool(glob.glob(glob.escape(private) + ".data-*"))
            return is_saved or self._is_removed(real + ".index")
        if os.path.isdir(private) and os.path.isdir(real):
            return self._is_removed(real)
        return os.path.lexists(private) or self._is_removed(real)

    def _take(self, real: str, private: str, use: Use) -> str:
        """Give the job its own of what is there, so that the call fails or works as it would."""
        os.makedirs(self._files, exist_ok=True)
        folder = real if os.path.isdir(real) and not os.path.islink(real) else os.path.dirname(real)
        while folder != "/" and not self._is_visible(folder):
            folder = os.path.dirname(folder)
        with contextlib.suppress(FileExistsError, NotADirectoryError):
            if os.path.isdir(folder):
                os.makedirs(self._private(folder), exist_ok=True)
        if folder == real and use is Use.MOVE:
            for name in os.listdir(real):
                self._take(os.path.join(real, name), os.path.join(private, name), use)
        elif self._is_visible(real) and not os.path.lexists(private):
            if use in (Use.UPDATE, Use.MOVE):
                shutil.copy2(real, private, follow_symlinks=False)
            else:
                open(private, "wb").close()
        return private

    def _is_visible(self, real: str) -> bool:
        return os.path.lexists(real) and not self._is_removed(real)

    def _is_removed(self, real: str) -> bool:
        return any(_is_in(real, removed) for removed in self._removed_paths())

    def _removed_paths(self) -> List[str]:
        if not os.access(self._removed, os.F_OK):
            return []
        with open(self._removed, "rb") as record:
            return os.fsdecode(record.read()).split("\0")[:-1]


def _is_in(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")
