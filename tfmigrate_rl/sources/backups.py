"""Keep a copy of each file that is about to be rewritten and that git could not bring back."""

import tempfile
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from tfmigrate_rl.sources import git
from tfmigrate_rl.sources.cache_folder import default_folder
from tfmigrate_rl.sources.discovery import common_folder
from tfmigrate_rl.sources.source import Source


@dataclass(frozen=True)
class Backup:
    reasons: Mapping[Path, str]
    """Why git could not bring each file back."""
    folder: Path | None
    failure: str = ""
    """Why there is no folder."""


def back_up(sources: Mapping[Path, Source], paths: Iterable[Path]) -> Backup | None:
    """None if git holds them all."""
    reasons = git.unrecoverable(path for path in paths if path in sources)
    if not reasons:
        return None
    top = common_folder(path.parent for path in reasons)
    home = default_folder() / "originals"
    try:
        home.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=home))
        for path in reasons:
            copy = folder / path.relative_to(top)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(sources[path].raw)
    except OSError as error:
        return Backup(reasons, None, f"{home}: {error.strerror}")
    return Backup(reasons, folder)
