"""The versions of Ray that the manifests around a file pin."""

import re
from collections.abc import Iterator
from pathlib import Path

from tfmigrate_rl.sources.discovery import project_folder

_MANIFESTS = ("requirements*.txt", "environment*.y*ml", "setup.py", "pyproject.toml")
_PIN = re.compile(r"""(?:^|[\s"'])ray(?:\[[^]]*])?\s*[=~]=?\s*["^]*(\d+)\.(\d+)""", re.MULTILINE)


def pinned_rays(path: Path) -> Iterator[tuple[int, int]]:
    """The nearest first."""
    top = project_folder(path)
    for folder in (each for each in path.parents if each.is_relative_to(top)):
        for manifest in (file for name in _MANIFESTS for file in sorted(folder.glob(name))):
            if manifest.is_file() and (pin := _PIN.search(manifest.read_text(errors="replace"))):
                yield int(pin[1]), int(pin[2])
