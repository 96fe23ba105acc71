"""The life of one job's process, from the fork to the handler's return."""

import faulthandler
import importlib
import importlib.machinery
import importlib.util
import json
import os
import sys
import tempfile
import traceback
from typing import Any, Dict, Iterable, List, Optional

from . import diversion, guard, landlock, limits
from .overlay import Overlay

HOME_VARIABLES = ("HOME", "TMPDIR", "KERAS_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME")


def run(request: Dict[str, Any]) -> None:
    folder = request["folder"]
    limits.confine()
    own_pid = os.getpid()
    for descriptor, stream in ((1, "stdout"), (2, "stderr")):
        file = os.open(os.path.join(folder, stream), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        os.dup2(file, descriptor)
        os.close(file)
    # Line by line, so that what was printed before a crash is kept.
    sys.stdout = open(1, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
    faulthandler.enable(2)
    ending = _run_handler(request)
    # A process that the user's code forked may come back here too.
    if os.getpid() == own_pid:
        with open(os.path.join(folder, "ending.json"), "w") as record:
            json.dump(ending, record)
    for output in (sys.stdout, sys.stderr):
        output.flush()


def import_installed(names: Iterable[str]) -> None:
    """Import modules in order. A missing one is left for the user's own import to report."""
    for name in names:
        package = name.partition(".")[0]
        if package in sys.modules or importlib.util.find_spec(package):
            importlib.import_module(name)


def _run_handler(request: Dict[str, Any]) -> Optional[List[str]]:
    """None if the handler returned, or else the kind of fault and its message."""
    folder = request["folder"]
    try:
        os.environ.update(dict.fromkeys(HOME_VARIABLES, os.path.join(folder, "scratch")))
        tempfile.tempdir = None
        own = [folder, os.path.dirname(request["tree"]), *request["writable"]]
        landlock.allow_writes_only_in(own)
        import_installed(request["preload"])
        handler = importlib.import_module("..jobs." + request["handler"], __package__)
        with open(os.path.join(folder, "job.json")) as file:
            job = json.load(file)
        _enter_copy(request["tree"], request["source"], request["site"])
        private = os.path.join(folder, "scratch", ".outside")
        diversion.start(Overlay(request["source"], request["tree"], private, own))
        handler.run(job, os.path.join(folder, "out"))
    except SystemExit as error:
        return ["exit", "it called sys.exit({!r})".format(error.code)]
    except guard.Refused as error:
        traceback.print_exc()
        return ["refused", str(error)]
    except BaseException as error:
        traceback.print_exc()
        kind = "memory" if isinstance(error, MemoryError) else "error"
        return [kind, "{}: {}".format(type(error).__name__, error)]
    return None


def _enter_copy(copy: str, source: str, site: str) -> None:
    """Make imports find the staged copy, however the real project is installed."""
    os.chdir(copy)
    redirect = _PreferCopy(source, copy)
    roots = [copy] + [path for path in [os.path.join(copy, "src")] if os.path.isdir(path)]
    _forget_installed_copies(roots)
    sys.path[:] = roots + [redirect.staged(path) or path for path in sys.path]
    sys.meta_path.insert(0, redirect)
    sys.dont_write_bytecode = True
    sys.argv[:] = [""]
    inherited = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    # `site` holds the sitecustomize module that guards Python subprocesses.
    paths = [site] + roots + [redirect.staged(path) or path for path in inherited]
    os.environ.update(PYTHONPATH=os.pathsep.join(paths), PYTHONDONTWRITEBYTECODE="1", PWD=copy)


def _forget_installed_copies(roots: List[str]) -> None:
    """Let the project's `tree.py` win over the `tree` that a preloaded library imported."""
    names = {os.path.splitext(name)[0] for root in roots for name in os.listdir(root)}
    for name in names.intersection(sys.modules):
        spec = importlib.machinery.PathFinder.find_spec(name, roots)
        installed = "-packages" in (getattr(sys.modules[name], "__file__", None) or "")
        if installed and spec is not None and spec.has_location:
            for loaded in [key for key in sys.modules if key.partition(".")[0] == name]:
                del sys.modules[loaded]


class _PreferCopy:
    """Sends imports that reach the real project (an editable install, say) to the copy."""

    def __init__(self, source: str, copy: str) -> None:
        self.source = os.path.join(source, "")
        self.copy = copy

    def staged(self, path: str) -> Optional[str]:
        """The copy's counterpart of a path. An environment inside the project has none."""
        real = os.path.join(os.path.realpath(path), "")
        if not real.startswith(self.source) or real.startswith(os.path.join(self.copy, "")):
            return None
        staged = os.path.normpath(os.path.join(self.copy, real[len(self.source) :]))
        return staged if os.path.exists(staged) else None

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec = guard.find_spec_after(self, name, path, target)
        if spec is None:
            return None
        folders = spec.submodule_search_locations
        if spec.has_location:
            staged = self.staged(spec.origin)
            return importlib.util.spec_from_file_location(name, staged) if staged else spec
        if folders is not None and any(map(self.staged, folders)):
            spec.submodule_search_locations = [self.staged(path) or path for path in folders]
        return spec
