"""Add RLlib's YAML files to the plan of the Python beside them."""

from collections.abc import Sequence
from pathlib import Path

from tfmigrate_rl.model.changes import Change, Hold, Plan
from tfmigrate_rl.model.target import Target
from tfmigrate_rl.rules import leftovers
from tfmigrate_rl.rules.rllib.settings import migrate_yaml
from tfmigrate_rl.sources.discovery import project_folder
from tfmigrate_rl.sources.origins import MappedText
from tfmigrate_rl.sources.source import Source, SourceError


def add_experiments(plan: Plan, paths: Sequence[Path], target: Target) -> None:
    code = {p: x.text for p, x in plan.sources.items() if "ray" in x.text or "yaml" in x.text}
    plan.sources = dict(plan.sources)
    plan.files_named += len(paths)
    for path in paths:
        root = project_folder(path)
        try:
            source = plan.sources[path] = Source.read(path)
            _add(plan, source, {p: x for p, x in code.items() if p.is_relative_to(root)}, target)
        except SourceError as error:
            plan.errors.append(error)


def _add(plan: Plan, source: Source, beside: dict[Path, str], target: Target) -> None:
    path, homes, root = source.path, plan.homes(), project_folder(source.path)
    migrated = [homes[file].texts[file] if file in homes else x for file, x in beside.items()]
    left = [each for each in plan.findings if each.refusal and each.path.is_relative_to(root)]
    file = migrate_yaml(source, [*beside.values()], migrated, left, target)
    plan.findings += file.findings
    if file.text == source.text:
        return
    plan.notes += file.notes
    contents = {path: source.encode(file.text)}
    texts = {path: MappedText(source.text).rewritten(file.text)}
    readers = [each for each, text in beside.items() if each in homes and "yaml" in text]
    loaders = (homes[each] for each in readers if path.name in beside[each])
    # A script can be verified only with the file that it loads.
    if loader := next((each for each in loaders if path.is_relative_to(each.root)), None):
        loader.contents, loader.texts = loader.contents | contents, loader.texts | texts
    else:
        holds = [Hold((each, 1), each, leftovers.BREAKS_PROGRAM) for each in readers]
        plan.changes.append(Change(path.parent, contents, path, frozenset(), [], holds, texts))
