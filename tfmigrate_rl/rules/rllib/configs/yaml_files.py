"""Migrate a YAML file of Tune experiments, or one that is a config by itself."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from tfmigrate_rl.editing.yaml_editor import YamlEditor
from tfmigrate_rl.model.findings import Finding, Note, Refusal
from tfmigrate_rl.rules.rllib.configs import algorithm, refusals, successors, tuning
from tfmigrate_rl.rules.rllib.configs.decisions import (
    AbsolutePath,
    ByTruth,
    Decisions,
    Edit,
    Key,
    Reworded,
    Setting,
    Value,
    plant,
    shown,
)
from tfmigrate_rl.rules.rllib.configs.era import era_of
from tfmigrate_rl.rules.rllib.environments.names import current_id
from tfmigrate_rl.sources.source import ContentError

_MERGE, _GRID = "<<", "grid_search"
_LOOKUP = re.compile(r"""(?:\[|\.get\(|\.pop\()\s*["'](\w+)["']""")


@dataclass(eq=False)
class _Written(Setting):
    mapping: MappingNode = field(kw_only=True)
    label: ScalarNode = field(kw_only=True)
    node: Node = field(kw_only=True)


class YamlFile:
    def __init__(self, path: Path, text: str, code: str) -> None:
        self._path, self.text, self._code = path, text, code
        self._editor = YamlEditor(text)
        self._done: set[Node] = set()
        self.findings: list[Finding] = []
        self.notes: list[Note] = []

    def migrate(self, old_code: Sequence[str], new_code: Sequence[str], framework: str) -> None:
        """The code is that of the project's Python files which use Ray or YAML."""
        self._era, self._framework = era_of(self._path, [self.text, *old_code]), framework
        self._read = {name for text in new_code if "yaml" in text for name in _LOOKUP.findall(text)}
        self._may_be_torch = any("torch" in text for text in old_code)
        for document in self._documents():
            if isinstance(document, MappingNode):
                self._document(document)
        self.text = self._editor.result()

    def _documents(self) -> list[Node]:
        try:
            return list(yaml.compose_all(self.text, yaml.SafeLoader))
        except yaml.YAMLError as error:
            mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
            line = mark.line + 1 if mark else None
            raise ContentError(self._path, f"is not valid YAML: {problem}", line) from None

    def _document(self, top: MappingNode) -> None:
        inner = (each.node for each in _settings(top))
        mappings = [top, *(each for each in inner if isinstance(each, MappingNode))]
        experiments = [each for each in mappings if _is_experiment(each)]
        for experiment in experiments:
            self._experiment(experiment)
        for mapping in () if experiments else mappings:
            names = [each.key[0] for each in _settings(mapping)]
            # A file of the project's own design may borrow some of RLlib's names.
            is_looked_up = any(name in self._read and name in successors.RENAMED for name in names)
            if len(names) > 1 and all(map(algorithm.is_rllibs, names)) and not is_looked_up:
                self._config(mapping, mapping, (), None)
                if mapping is top:
                    return

    def _experiment(self, spec: MappingNode) -> None:
        settings = _settings(spec, ("stop", "checkpoint_config"))
        by_key = {each.key: each for each in settings}
        config, env = by_key.get(("config",)), by_key.get(("env",))
        mapping = config.node if config and isinstance(config.node, MappingNode) else None
        if config and mapping is None:
            return
        if self._config(mapping, spec, by_key["run",].words, env and env.value):
            self._apply(
                spec, settings, tuning.decide(tuning.EXPERIMENT, settings, successors.metric)
            )

    def _config(
        self, mapping: MappingNode | None, spec: MappingNode, names: Sequence[str], env: object
    ) -> bool:
        """Whether it is one that TensorFlow is to run."""
        settings = _settings(mapping, (*successors.SECTIONS, *successors.UNMERGED))
        config = algorithm.Config(
            settings, names, self._era, self._framework, read=self._read, env=env
        )
        config.hints = (self._path.name, self.text)
        by_default = self._era.has_ray_1_defaults and not self._may_be_torch
        if config.is_torch or not (config.is_tensorflow or by_default):
            return False
        decisions = algorithm.decide(config)
        if mapping is None:
            decisions.additions = {("config", *k): x for k, x in decisions.additions.items()}
        self._apply(mapping or spec, settings, decisions)
        if any(refusal is refusals.REMOVED_ALGORITHM for _, refusal, _ in decisions.findings):
            return False
        for each in (*settings, *_settings(spec)):
            for name in _choices(each.node) if each.key == ("env",) else ():
                if (new := current_id(name.value)) != name.value:
                    self._editor.replace(name, new)
                    self._report(name, f"`gymnasium` has no `{name.value}`", None)
        for each in settings:
            if each.key == ("evaluation_config",) and isinstance(each.node, MappingNode):
                config.settings = inner = _settings(each.node, successors.SECTIONS)
                config.is_whole = False
                self._apply(each.node, inner, algorithm.decide(config))
        return True

    def _apply(self, home: MappingNode, settings: list[_Written], decisions: Decisions) -> None:
        for each in settings:
            if (edit := decisions.edits.get(each)) and each.label not in self._done:
                self._done.add(each.label)
                is_made = self._edit(each, edit, home, settings)
                self._report(
                    each.label, edit.message, None if is_made else refusals.COMPUTED_SETTING
                )
        for name, value in decisions.additions.items():
            self._put(home, settings, name, value)
        if decisions.additions:
            self._report(home, decisions.summary(), None)
        for about, refusal, message in decisions.findings:
            self._report(about.label if isinstance(about, _Written) else home, message, refusal)
        for other, additions in decisions.apart.items():
            message = f"{other} needs an experiment of its own, for {shown(next(iter(additions)))}"
            self._report(home, message, refusals.COMPUTED_SETTING)
        self.notes += [Note(self._path, home.start_mark.line + 1, x) for x in decisions.notes]

    def _report(self, node: Node, message: str, refusal: Refusal | None) -> None:
        line = node.start_mark.line + 1
        self.findings.append(Finding(self._path, line, self._code, message, refusal))

    def _edit(self, old: _Written, edit: Edit, home: MappingNode, all_of: list[_Written]) -> bool:
        editor = self._editor
        moves = bool(edit.keys) and edit.keys[0][:-1] != old.key[:-1]
        # The text of an alias is elsewhere, and a mapping that is merged in serves other configs.
        is_alias = old.node.start_mark.index < old.label.start_mark.index
        if (moves and old.mapping is not home) or (is_alias and edit.value is not Value.SAME):
            return False
        if not self._revalue(old, edit.value):
            return False
        if moves or not edit.keys:
            editor.remove(old.mapping, old.label)
        elif edit.keys[0] != old.key:
            editor.replace(old.label, edit.keys[0][-1])
        if moves:
            self._put(home, all_of, edit.keys[0], old.node)
        for name in edit.keys[1:]:
            editor.added[old.mapping][name[-1]] = old.node
        return True

    def _revalue(self, setting: _Written, value: object) -> bool:
        choices = list(_choices(setting.node))
        if isinstance(value, AbsolutePath):
            return all(each.value.startswith("/") or "://" in each.value for each in choices)
        for each in () if value is Value.SAME else choices:
            match value:
                case Reworded(words):
                    self._editor.replace(each, words.get(each.value, each.value))
                case ByTruth(if_true, if_false):
                    self._editor.replace(each, if_true if _value(each) else if_false)
                case _:
                    self._editor.replace(each, value)
        return True

    def _put(self, home: MappingNode, settings: list[_Written], name: Key, value: object) -> None:
        holders = (x for x in reversed(settings) if name[:1] in (x.key, algorithm.successor(x.key)))
        section = next(holders, None) if len(name) > 1 else None
        if section is None or not isinstance(section.node, MappingNode):
            if section:
                self._editor.remove(section.mapping, section.label)
            plant(self._editor.added[home], name, value)
        elif (
            section.mapping is home
            and section.label.start_mark.index < section.node.start_mark.index
        ):
            plant(self._editor.added[section.node], name[1:], value)
        else:  # other configs share the section, so this one gets a copy
            if section.mapping is home:
                self._editor.remove(home, section.label)
            plant(self._editor.added[home], name, value)
            for each in _settings(section.node):
                inner = algorithm.successor((*section.key, *each.key)) or each.key
                plant(self._editor.added[home], (name[0], inner[-1]), each.node)


def _is_experiment(mapping: MappingNode) -> bool:
    found = {each.key[0]: each for each in _settings(mapping)}
    names = found["run"].words if "run" in found else ()
    is_algorithm = bool(names) and all(re.fullmatch(r"(contrib/)?[A-Z0-9_]+", x) for x in names)
    return is_algorithm and bool(found.keys() & {"config", "env"})


def _settings(
    mapping: MappingNode | None, sections: Sequence[str] = (), prefix: Key = ()
) -> list[_Written]:
    """Those that `<<` merges in come first, less any that the mapping overrides."""
    found: dict[str, _Written] = {}
    pairs = sorted(mapping.value, key=lambda pair: pair[0].value != _MERGE) if mapping else []
    for label, node in pairs:
        if label.value == _MERGE:
            bases = node.value if isinstance(node, SequenceNode) else [node]
            for base in (each for each in reversed(bases) if isinstance(each, MappingNode)):
                found |= {each.key[-1]: each for each in _settings(base, (), prefix)}
        elif mapping and isinstance(label, ScalarNode):
            name, words = (*prefix, label.value), tuple(each.value for each in _choices(node))
            found[label.value] = _Written(
                name, _value(node), True, words, mapping=mapping, label=label, node=node
            )
    inner = (found[name] for name in sections if name in found)
    held = [_settings(x.node, (), x.key) for x in inner if isinstance(x.node, MappingNode)]
    return [*found.values(), *(each for section in held for each in section)]


def _choices(node: Node) -> Iterator[ScalarNode]:
    """It, or each value of its grid."""
    if isinstance(node, ScalarNode):
        yield node
    for label, grid in node.value if isinstance(node, MappingNode) else ():
        if label.value == _GRID and isinstance(grid, SequenceNode):
            yield from (each for each in grid.value if isinstance(each, ScalarNode))


def _value(node: Node) -> object:
    if not isinstance(node, MappingNode) or not node.value:
        with contextlib.suppress(yaml.YAMLError):
            return yaml.SafeLoader("").construct_document(node)
    return Value.COMPUTED
