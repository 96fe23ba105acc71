"""Make decided edits in Python, wherever and however each setting is written."""

import ast
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from tfmigrate_rl.analysis.arguments import method_name
from tfmigrate_rl.analysis.dict_flow import Entry, Kind, Thing, parts
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.trainers import Ray, RayFlow, lineage, starts_as
from tfmigrate_rl.editing import dicts, layout
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.editing.syntax import call_of, is_whole_value, position
from tfmigrate_rl.rules.rllib.configs import ray_table
from tfmigrate_rl.rules.rllib.configs.decisions import (
    AbsolutePath,
    ByTruth,
    Edit,
    Key,
    Reworded,
    Tree,
    Value,
    plant,
)
from tfmigrate_rl.rules.rllib.configs.reading import Written, spelled
from tfmigrate_rl.rules.rule import Step

SPREAD = "**"
"""In a tree of new entries, whose values may also be functions that give source text."""
RENAMED_METHODS = {"rollouts": "env_runners", "exploration": "env_runners"}


@dataclass
class _Pending:
    removed: list[Entry] = field(default_factory=list)
    added: Tree = field(default_factory=dict)


def method_of(call: ast.AST) -> str:
    name = method_name(call)
    return RENAMED_METHODS.get(name, name)


class Writer:
    """Collects the edits, so that each display is laid out once."""

    def __init__(self, step: Step, flow: RayFlow) -> None:
        self._step, self._flow = step, flow
        self._pending: dict[tuple[Module, ast.expr], _Pending] = defaultdict(_Pending)
        self._stores: dict[tuple[Module, ast.stmt, ast.expr, bool], Tree] = defaultdict(dict)
        self._chains: dict[tuple[Module, ast.AST], Tree] = defaultdict(dict)
        self._around: dict[tuple[Module, ast.expr, bool], Tree] = defaultdict(dict)

    def edit(self, setting: Written, edit: Edit, config: list[Written], added: Tree) -> bool:
        """`added` is what the config is given besides. Says whether the edit could be made."""
        entry = setting.entry
        if not edit.keys:
            return self._remove(entry)
        if edit.keys[0][:-1] != setting.key[:-1]:
            if not self._move(setting, edit.keys[0], config, added):
                return False
        elif not self._rename(setting, edit.keys):
            return False
        self._revalue(entry, edit.value)
        return True

    def _revalue(self, entry: Entry, value: object) -> None:
        editor, node = self._step.editor(entry.module), entry.value
        match value:
            case Value.SAME:
                pass
            case Reworded(words):
                for word in (each for each in spelled(node) if each.value in words):
                    editor.replace(word, editor.string(words[str(word.value)]))
            case ByTruth(if_true, if_false) if (
                isinstance(node, ast.Constant) or if_true == if_false
            ):
                chosen = if_true if getattr(node, "value", True) else if_false
                editor.replace(node, self._text(entry.module, chosen))
            case ByTruth(if_true, if_false):
                first, second = (self._text(entry.module, each) for each in (if_true, if_false))
                test = "({})" if isinstance(node, ast.IfExp | ast.Lambda) else "{}"
                editor.replace(node, lambda text: f"{first} if {test.format(text)} else {second}")
            case AbsolutePath():
                self._make_absolute(entry)
            case _:
                editor.replace(node, self._text(entry.module, value))

    def _make_absolute(self, entry: Entry) -> None:
        things = self._flow.things(entry.module, entry.value)
        known = [x.node.value for x in things if isinstance(x.node, ast.Constant)]
        is_literal = len(known) == len(things)
        if is_literal and all(
            x is None or str(x).startswith("/") or "://" in str(x) for x in known
        ):
            return
        path = f"{self._step.library(entry.module, 'os')}.path"
        template = f"{path}.abspath({path}.expanduser({{0}}))"
        if is_literal and None not in known:
            has_home = {str(each).startswith("~") for each in known}
            if len(has_home) == 1:
                template = f"{path}.{'expanduser' if True in has_home else 'abspath'}({{0}})"
        elif isinstance(entry.value, ast.Name | ast.Attribute) and not all(known or [None]):
            template = f"{{0}} and {template}"
        self._step.editor(entry.module).replace(entry.value, template.format)

    def _source(self, entry: Entry) -> Callable[[], str]:
        return partial(self._step.editor(entry.module).text, entry.value)

    def _remove(self, entry: Entry) -> bool:
        module, site = entry.module, entry.site
        if _is_display(entry):
            self._pending[module, site].removed.append(entry)
        elif _own_statement(entry) or isinstance(module.parent(site), ast.Expr):
            self._step.editor(module).delete(module.statement(site))
        else:
            return False
        return True

    def _rename(self, setting: Written, keys: tuple[Key, ...]) -> bool:
        entry, (first, *others) = setting.entry, (each[-1] for each in keys)
        module, editor = entry.module, self._step.editor(entry.module)
        if setting.owner.kind is Ray.BUILDER and isinstance(entry.site, ast.Call):
            keywords = ray_table.new().methods.get(method_of(entry.site))
            if keywords and first not in keywords:
                self._chains[module, entry.site][first] = self._source(entry)
                return self._remove(entry)
        if first != entry.key and any(
            each.key == first and each.site is entry.site for each in setting.owner.entries.values()
        ):
            return self._remove(entry)
        for name in others:
            if _is_display(entry):
                self._pending[module, entry.site].added[name] = self._source(entry)
            elif isinstance(site := entry.site, ast.Subscript):
                self._stores[module, module.statement(site), site.value, False][name] = (
                    self._source(entry)
                )
            else:
                return False
        if first != entry.key and entry.label is not None:
            split = str.rsplit if entry.label is entry.site else str.split
            editor.replace(entry.label, lambda text: first.join(split(text, str(entry.key), 1)))
        return True

    def _move(self, setting: Written, name: Key, config: list[Written], added: Tree) -> bool:
        """Into a section, which other statements may fill too, or replace."""
        entry, section = setting.entry, name[0]
        module, site = entry.module, entry.site
        if setting.owner.kind is Ray.BUILDER and isinstance(site, ast.Call):
            plant(self._chains[module, site], name, self._source(entry))
            return self._remove(entry)
        holders = [each for each in config if each.key == (section,)]
        own = [each for each in holders if each.entry.site is site]
        later = [each for each in config[config.index(setting) :] if each in {*holders} - {*own}]
        if later:
            is_only = [each.key for each in config].count(setting.key) == 1
            if not (is_only and setting.is_certain and isinstance(entry.value, ast.Constant)):
                return False
            for holder in later:
                self.put_in(holder.entry, name[1:], self._source(entry))
            if any(each.is_certain for each in later):
                return self._remove(entry)
        has_default = section == "model" and any(
            starts_as(each.owner, Ray.DEFAULTS) for each in config
        )
        is_added = section in added and not starts_as(setting.owner, Kind.UNKNOWN)
        is_there = has_default or is_added or any(x.is_certain for x in holders)
        if isinstance(site, ast.Subscript):
            return self._store_inside(setting, site, name, is_there)
        if not _is_display(entry):
            return False
        if own:
            self.put_in(own[-1].entry, name[1:], self._source(entry))
            return self._remove(entry)
        start: Tree = {}
        before = config[: config.index(setting)]
        has_others = any(each.key[0] == section for each in config if each not in later) or any(
            each.entry.site is not site and self._has_section(each.entry, section)
            for each in before
        )
        if (has_others or section in added) and (under := self._underlying(entry)):
            lookup = "{}[{}]" if is_there else "{}.get({}, {{}})"
            editor = self._step.editor(module)
            start[SPREAD] = partial(lookup.format, editor.original(under), editor.string(section))
        elif has_others:
            return False
        elif isinstance(defaults := added.get(section), dict):
            start |= defaults
        inner = self._pending[module, site].added.setdefault(section, start)
        assert isinstance(inner, dict)
        inner[name[1]] = self._source(entry)
        return self._remove(entry)

    def _has_section(self, entry: Entry, section: str) -> bool:
        pending = self._pending.get((entry.module, entry.site))
        return pending is not None and section in pending.added

    def _underlying(self, entry: Entry) -> ast.expr | None:
        """The dict that a display is laid over, if naming it again does no work."""
        site, parent = entry.site, entry.module.parent(entry.site)
        match site, parent:
            case (ast.Dict([None, *_], [under, *_]), _) | (ast.Call(ast.Name(), [under]), _):
                pass
            case (ast.Call(ast.Attribute(under, "update")), _):
                pass
            case _, ast.Call(ast.Attribute(under, "update")) | ast.Call(args=[under, _]):
                pass
            case _, ast.BinOp(under) if under is not site:
                pass
            case _:
                return None
        return under if isinstance(under, ast.Name | ast.Attribute | ast.Subscript) else None

    def _store_inside(
        self, setting: Written, site: ast.Subscript, name: Key, is_there: bool
    ) -> bool:
        entry = setting.entry
        if not _own_statement(entry):
            return False
        editor = self._step.editor(entry.module)
        owner, (section, inner) = editor.original(site.value), map(editor.string, name)
        is_shallow = "deepcopy" not in ast.unparse(setting.owner.node) and any(
            each.entries for each in lineage(setting.owner)[1:]
        )
        if is_shallow:  # its sections are those of the dict that it is a copy of
            held = f"{owner}[{section}]" if is_there else f"{owner}.get({section}, {{}})"
            tree: Tree = {name[0]: {SPREAD: lambda: held, name[1]: self._source(entry)}}
            lines = partial(self._assignments, entry.module, site.value, tree, False)
            editor.replace_statement(entry.module.statement(site), lines)
        else:
            held = f"{owner}[{section}]" if is_there else f"{owner}.setdefault({section}, {{}})"
            editor.replace(site, f"{held}[{inner}]")
        return True

    def put_in(self, holder: Entry, name: Key, value: object) -> None:
        """Into the dict that an entry has as its value."""
        if _is_dict(holder.value):
            plant(self._pending[holder.module, holder.value].added, name, value)
        else:
            plant(self._around[holder.module, holder.value, True], name, value)

    def can_add_to(self, thing: Thing) -> bool:
        module, node = thing.module, thing.node
        if not self._step.project.editable(module) or starts_as(thing, Kind.UNKNOWN):
            return False
        return thing.kind is Ray.BUILDER or _is_dict(node) or _target(thing) is not None

    def add_to(self, thing: Thing, name: Key, value: object) -> None:
        """Before anything that the code does to it."""
        module, node = thing.module, thing.node
        assert isinstance(node, ast.expr)
        if thing.kind is Ray.BUILDER:
            plant(self._chains[module, node], name, value)
        elif _is_dict(node):
            plant(self._pending[module, node].added, name, value)
        elif target := _target(thing):
            plant(self._stores[module, module.statement(node), target, False], name, value)

    def add_around(self, place: tuple[Module, ast.expr], name: Key, value: object) -> None:
        """Where the config is handed over. What it may hold unseen wins, unless it is RLlib's."""
        overrides = not any(x.kind is Kind.UNKNOWN for x in parts(self._flow.things(*place)))
        plant(self._around[*place, overrides], name, value)

    def add_after(self, entry: Entry, name: Key, value: object) -> None:
        """To a dict from elsewhere, which keeps what it has."""
        site = entry.site
        assert isinstance(site, ast.Subscript)
        plant(
            self._stores[entry.module, entry.module.statement(site), site.value, True], name, value
        )

    def add_argument(self, call: Thing, name: Key, value: object) -> None:
        assert isinstance(call.node, ast.expr)
        plant(self._pending[call.module, call.node].added, name, value)

    def finish(self) -> None:
        for (module, node), pending in self._pending.items():
            self._write_display(module, node, pending)
        for (module, node, overrides), tree in self._around.items():
            self._step.editor(module).replace(
                node, partial(self._merged, module, node, tree, overrides)
            )
        for (module, statement, owner, keeps), tree in self._stores.items():
            lines = partial(self._assignments, module, owner, tree, keeps)
            self._step.editor(module).insert_after(statement, lines)
        broken = dict.fromkeys((module, _whole_chain(module, x)) for module, x in self._chains)
        for (module, call), tree in self._chains.items():
            self._step.editor(module).replace(call, partial(self._chained, module, call, tree))
        for module, chain in broken:
            if _is_one_line(module, chain):
                self._break_chain(module, chain)

    def _break_chain(self, module: Module, chain: ast.AST) -> None:
        """One call a line."""
        editor = self._step.editor(module)
        margin, link = editor.margin(chain), getattr(chain, "func", None)
        inner = f"\n{margin}{editor.unit}"
        while isinstance(link, ast.Attribute) and isinstance(link.value, ast.Call):
            editor.replace(link, lambda text: f"{inner}.".join(text.rsplit(".", 1)))
            link = link.value.func
        editor.replace(chain, lambda text: f"({inner}{text}\n{margin})")

    def _write_display(self, module: Module, node: ast.expr, pending: _Pending) -> None:
        editor = self._step.editor(module)
        margin, unit = editor.margin(node), editor.unit
        if isinstance(node, ast.Call) and _is_left_idle(module, node, pending):
            editor.replace(node, _without_last_link)
            return
        if isinstance(node, ast.Call):

            def edit(call: EditableCall) -> None:
                call.drop(*(str(each.key) for each in pending.removed))
                inner = editor.margin(node.keywords[-1]) if node.keywords else margin
                for name, value in pending.added.items():
                    text = self._text(module, value, len(inner) + len(name) + len(unit))
                    call[name] = layout.indent(text, inner).lstrip()

            editor.edit_call(node, (), edit)
            return
        assert isinstance(node, ast.Dict)
        removed = {node.values.index(each.value) for each in pending.removed}

        def change(text: str) -> str:
            added = self._entries(module, pending.added, len(margin + unit))
            return dicts.with_entries(text, removed, added, node.col_offset, margin, unit)

        editor.replace(node, change)

    def _merged(self, module: Module, node: ast.expr, tree: Tree, overrides: bool, old: str) -> str:
        editor = self._step.editor(module)
        margin, is_atom = editor.margin(node), not isinstance(node, ast.IfExp | ast.BoolOp)
        whole: Tree = {SPREAD: lambda: old if is_atom else f"({old})"}
        whole = whole | tree if overrides else tree | whole
        for name, value in tree.items() if isinstance(node, ast.Name | ast.Attribute) else ():
            if isinstance(value, dict):  # the config may have part of the section
                del whole[name]
                whole[name] = value | {
                    SPREAD: partial("{}.get({}, {{}})".format, old, editor.string(name))
                }
        new = [layout.indent(x, margin).lstrip() for x in self._entries(module, whole, len(margin))]
        return dicts.display(new, node.col_offset, margin, editor.unit)

    def _assignments(self, module: Module, owner: ast.expr, tree: Tree, keeps: bool) -> str:
        editor = self._step.editor(module)
        form, lines = "{}.setdefault({}, {})\n" if keeps else "{}[{}] = {}\n", ""
        for name, value in tree.items():
            start = editor.original(owner), editor.string(name)
            if isinstance(value, dict) and keeps:
                section = form.format(*start, "{}").rstrip()
                for key, each in value.items():
                    lines += form.format(section, editor.string(key), self._text(module, each))
                continue
            if isinstance(value, dict) and name == "model":
                value = {SPREAD: partial("{}.get({}, {{}})".format, *start), **value}
            column = len(editor.margin(owner) + form.format(*start, ""))
            lines += form.format(*start, self._text(module, value, column))
        return lines

    def _chained(self, module: Module, call: ast.AST, tree: Tree, text: str) -> str:
        editor = self._step.editor(module)
        by_method: dict[str, list[str]] = defaultdict(list)
        is_broken = _is_one_line(module, _whole_chain(module, call))
        margin = editor.margin(call) + editor.unit * is_broken
        for name, value in tree.items():
            method = next(x for x, names in ray_table.new().methods.items() if name in names)
            given = layout.indent(
                self._text(module, value, layout.WIDTH // 4), margin + editor.unit
            )
            by_method[method].append(("" if name == method else f"{name}=") + given.lstrip())
        following = module.parent(call)
        is_lined = is_broken or (
            isinstance(following, ast.Attribute)
            and following.end_lineno != getattr(call, "end_lineno", 0)
        )
        for method, arguments in by_method.items():
            text += f"\n{margin}" if is_lined else ""
            start = 0 if "\n" in text else position(call)[1]
            column = start + len(text.rpartition("\n")[2])
            text += layout.call(
                f".{method}", arguments, column=column, margin=margin, unit=editor.unit
            )
        return text

    def _entries(self, module: Module, tree: Mapping[str, object], column: int) -> list[str]:
        string = self._step.editor(module).string
        starts = (SPREAD if name == SPREAD else f"{string(name)}: " for name in tree)
        pairs = zip(starts, tree.values(), strict=True)
        return [start + self._text(module, value, column + len(start)) for start, value in pairs]

    def _text(self, module: Module, value: object, column: int = 0) -> str:
        """From column 0, though it is to fit a line at `column`."""
        editor = self._step.editor(module)
        if isinstance(value, dict):
            return dicts.display(self._entries(module, value, column), column + 1, "", editor.unit)
        if isinstance(value, list):
            return f"[{', '.join(self._text(module, each) for each in value)}]"
        if callable(value):
            return str(value())
        return editor.string(value) if isinstance(value, str) else repr(value)


def _is_left_idle(module: Module, call: ast.Call, pending: _Pending) -> bool:
    """`.rl_module(...)` in a chain, where it only switched the new stack off."""
    is_emptied = len(pending.removed) == len(call.keywords) and not (call.args or pending.added)
    is_link = isinstance(module.parent(call), ast.Attribute)
    return method_of(call) == "rl_module" and is_emptied and is_link


def _without_last_link(chain: str) -> str:
    rest = chain[: chain.rindex(".rl_module")]
    return rest if "#" in rest.rstrip().rpartition("\n")[2] else rest.rstrip()


def _whole_chain(module: Module, call: ast.AST) -> ast.AST:
    while isinstance(link := module.parent(call), ast.Attribute) and (on := call_of(module, link)):
        call = on
    return call


def _is_one_line(module: Module, chain: ast.AST) -> bool:
    statement = module.statement(chain)
    return statement.lineno == statement.end_lineno and is_whole_value(module, chain)


def _is_dict(node: ast.AST) -> bool:
    is_call = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "dict"
    return is_call or isinstance(node, ast.Dict)


def _is_display(entry: Entry) -> bool:
    return isinstance(entry.site, ast.Dict) or isinstance(entry.label, ast.keyword)


def _own_statement(entry: Entry) -> bool:
    statement = entry.module.statement(entry.site)
    return isinstance(statement, ast.Assign) and statement.targets == [entry.site]


def _target(thing: Thing) -> ast.expr | None:
    """The variable that it is assigned to where it is made."""
    match thing.module.parent(thing.node):
        case ast.Assign([target]) | ast.AnnAssign(target) if isinstance(thing.node, ast.Call):
            return target if isinstance(target, ast.Name | ast.Attribute) else None
    return None
