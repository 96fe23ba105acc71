"""The two sides of a migration, staged, with what the user has said about its models."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tfmigrate_rl.model.errors import SetupError
from tfmigrate_rl.model.verdicts import Candidate
from tfmigrate_rl.verify.reading.changed_lines import Changes
from tfmigrate_rl.verify.reading.code import Code
from tfmigrate_rl.verify.reading.descriptions import Descriptions
from tfmigrate_rl.verify.running.staging import StagedTree

Overlay = Mapping[Path, bytes]


@dataclass(frozen=True)
class Migration:
    old_tree: StagedTree
    new_tree: StagedTree
    old: Code
    new: Code
    changes: Changes
    descriptions: Descriptions
    asked: Sequence[str]
    """Files whose models all matter, changed or not. Empty for a change of the tool's own."""

    def fingerprint(self) -> object:
        trees = [self.old_tree.digest, self.new_tree.digest, self.old.folder, self.new.folder]
        described = [self.descriptions.models, self.descriptions.file]
        return [trees, self.changes.paths, self.asked, described]


@contextlib.contextmanager
def proposed(candidate: Candidate) -> Iterator[Migration]:
    root = candidate.root
    overlays = candidate.ported, {**candidate.ported, **candidate.files}
    with _staged(root, root, *overlays) as (trees, old, new, descriptions):
        changes = Changes(old, new, sorted(new.files))
        yield Migration(*trees, old, new, changes, descriptions, asked=())


@contextlib.contextmanager
def on_disk(old_path: Path, new_path: Path, ported: Overlay) -> Iterator[Migration]:
    old_root, new_root = old_path.resolve(), new_path.resolve()
    overlay: Overlay = {}
    only = None
    if not old_root.is_dir():
        only, old_root, new_root, overlay = _around_files(old_root, new_root)
    overlays = _below(old_root, ported), {**_below(new_root, ported), **overlay}
    with _staged(old_root, new_root, *overlays) as (trees, old, new, descriptions):
        paths = {*old.files, *new.files}
        if only is not None:
            paths = old.closure([only]) | new.closure([only])
        changes = Changes(old, new, sorted(paths))
        for code, given in ((old, old_path), (new, new_path)):
            for path in changes.paths:
                if problem := code.syntax_error(path):
                    place = given if path == only else (given.parent if only else given) / path
                    raise SetupError(f"{place}:{problem}")
        asked = [only] if only else sorted(old.files)
        yield Migration(*trees, old, new, changes, descriptions, asked)


@contextlib.contextmanager
def _staged(
    old_root: Path, new_root: Path, old_overlay: Overlay, new_overlay: Overlay
) -> Iterator[tuple[tuple[StagedTree, StagedTree], Code, Code, Descriptions]]:
    descriptions = Descriptions([new_root, old_root])
    with (
        StagedTree(old_root, {**descriptions.factories_for(old_root), **old_overlay}) as old_tree,
        StagedTree(new_root, {**descriptions.factories_for(new_root), **new_overlay}) as new_tree,
    ):
        old = Code(old_tree.python_files(), old_root.name)
        new = Code(new_tree.python_files(), new_root.name)
        descriptions.check(old)
        yield (old_tree, new_tree), old, new, descriptions


def _below(root: Path, files: Overlay) -> Overlay:
    return {path.relative_to(root): raw for path, raw in files.items() if path.is_relative_to(root)}


def _around_files(old: Path, new: Path) -> tuple[str, Path, Path, Overlay]:
    """The old file's path, both project folders, and the new file laid under that same path."""
    if old.suffix != ".py":
        raise SetupError(f"{old} is not a Python file")
    old_root, new_root = _import_root(old), _import_root(new)
    path = old.relative_to(old_root)
    try:
        old.read_bytes()
        overlay = {path: new.read_bytes()}
        if new.parent.relative_to(new_root) != path.parent:
            # The new file was taken out of its package, so it is put back with its neighbours.
            beside = Code({p.name: p.read_bytes() for p in new.parent.glob("*.py")}, "")
            for name in beside.closure([new.name]) - {new.name}:
                overlay[path.with_name(name)] = beside.files[name]
            new_root = old_root
    except OSError as error:
        raise SetupError(f"{error.filename}: {error.strerror}") from error
    return path.as_posix(), old_root, new_root, overlay


def _import_root(file: Path) -> Path:
    """The file's folder or, in a package, the outermost package's."""
    folder = file.parent
    while (folder / "__init__.py").exists() and (folder.parent / "__init__.py").exists():
        folder = folder.parent
    return folder
