"""Where the tool keeps what it stores outside the project."""

import os
import sys
from pathlib import Path


def default_folder() -> Path:
    if chosen := os.environ.get("TFMIGRATE_CACHE_DIR"):
        return Path(chosen)
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(usual), "tfmigrate-rl")
