"""Whether a scope reuses, and what the code does with the scope objects that it holds."""

import ast
import enum
from collections import defaultdict
from dataclasses import dataclass

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.analysis.module import Function, Module
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.editing.syntax import call_around, call_of, position, reads_of
from tfmigrate_rl.rules.sharing import refusals
from tfmigrate_rl.rules.sharing.expressions import own_attribute
from tfmigrate_rl.rules.sharing.sites import Kind, Site

_LISTING = ("trainable_variables", "global_variables")
_ONLY_OF_SCOPES = ("original_name_scope", "set_custom_getter", "set_initializer")
_STATE = (
    *("reuse", "original_name_scope", "custom_getter", "partitioner", "get_variable"),
    *("get_collection", "local_variables", "caching_device", "constraint", "use_resource"),
)


class Reuse(enum.Enum):
    NEVER = enum.auto()
    SOMETIMES = enum.auto()
    ALWAYS = enum.auto()


@dataclass(frozen=True)
class Switch:
    """A statement that calls `reuse_variables()`, or asserts what a scope's `reuse` is."""

    module: Module
    statement: ast.stmt


def reuse_of(project: Project, site: Site) -> Reuse:
    """What the site's own `reuse` argument says."""
    value = site.given("reuse")
    if value is None or is_constant(value, False):
        return Reuse.NEVER
    return Reuse.ALWAYS if always_reuses(project, site.module, value) else Reuse.SOMETIMES


def always_reuses(project: Project, module: Module, value: ast.expr) -> bool:
    while isinstance(value, ast.Name) and (assigned := module.value(value)) is not None:
        value = assigned
    return is_constant(value, True) or project.tf(module, value) == "AUTO_REUSE"


def is_registered(module: Module, node: ast.AST) -> bool:
    """Whether `node` is part of a `register_variables` call, which the RLlib rule removes."""
    return any(
        isinstance(outer, ast.Call) and own_attribute(module, outer.func) == "register_variables"
        for outer in module.ancestors(node)
    )


class ScopeUses:
    def __init__(self, project: Project, sites: list[Site]) -> None:
        self._project = project
        self._at: dict[ast.AST, Site] = {site.node: site for site in sites}
        self.switches: dict[Site, list[Switch]] = defaultdict(list)
        self.held: set[Site] = set()
        """Scopes whose object is needed at run time."""
        self.listed: set[Site] = set()
        """Scopes that are, or may be, asked for their variables."""
        self.fully_listed: set[Site] = set()
        """Those among them that are asked for the untrainable ones too."""
        self.asked: set[Site] = set()
        """Scopes whose `reuse` the code tests."""
        self.reenters: dict[Site, Site] = {}
        """Scopes that are opened on the object of an earlier one in the same function."""
        self.objects_travel = self.root_reuses = False
        self._escaped: set[Site] = set()
        self._seen: set[ast.AST] = set()
        for site in sites:
            if site.kind is Kind.SCOPE_OBJECT:
                self._follow(site, site.module, site.node)
            elif site.kind is Kind.SCOPE and (item := site.with_item) and item.optional_vars:
                self._follow_target(site, site.module, item.optional_vars)
        self._follow_unknown_objects()
        # The table does not record when these began to reuse.
        hiders = (x for x in sites if x.kind in (Kind.TEMPLATE, Kind.DEFAULTS) or x.is_base)
        for site in self.asked if self.root_reuses or any(hiders) else ():
            site.block(refusals.SCOPE_STATE, "the code tests its `reuse`")

    def reuse(self, site: Site) -> Reuse:
        found = [reuse_of(self._project, site)]
        inner = self._at.get(site.args.get("name_or_scope", site.node))
        if inner is not None and inner.api == "VariableScope":
            found.append(reuse_of(self._project, inner))
        if site in self.reenters:
            found.append(self.reuse(self.reenters[site]))
        if any(isinstance(each.statement, ast.Expr) for each in self.switches.get(site, ())):
            found.append(Reuse.SOMETIMES)
        return max(found, key=lambda reuse: reuse.value)

    def _follow_target(self, site: Site, module: Module, target: ast.expr) -> None:
        if isinstance(target, ast.Name):
            for use in reads_of(module, target):
                if _may_see(module, target, use):
                    self._follow(site, module, use)
        elif attribute := own_attribute(module, target):
            self._escape(site)
            for read in module.nodes(ast.Attribute):
                if isinstance(read.ctx, ast.Load) and own_attribute(module, read) == attribute:
                    self._follow(site, module, read)
        else:
            self._escape(site)

    def _follow(self, site: Site, module: Module, use: ast.expr) -> None:
        parent = module.parent(use)
        if is_registered(module, use) or (parent in self._seen and site in self._escaped):
            return
        if isinstance(parent, ast.Attribute):
            self._seen.add(parent)
            self._attribute(site, module, parent)
            return
        entered = self._at.get(call) if (call := call_around(module, use)) else None
        if entered and entered.kind is Kind.SCOPE and entered.args.get("name_or_scope") is use:
            if use is site.node:
                return
            only = isinstance(use, ast.Name) and len(module.bindings(use)) == 1
            if only and site.kind is Kind.SCOPE and entered.function is site.function:
                self.reenters[entered] = site
                return
        self._escape(site)
        if isinstance(parent, ast.Assign) and parent not in self._seen:
            self._seen.add(parent)
            self._follow_target(site, module, parent.targets[0])

    def _attribute(self, site: Site, module: Module, node: ast.Attribute) -> None:
        statement = module.statement(node)
        is_whole = isinstance(statement, ast.Expr) and statement.value is call_of(module, node)
        if node.attr == "reuse_variables" and is_whole:
            self._switch(site, Switch(module, statement))
        elif node.attr == "reuse" and isinstance(statement, ast.Assert):
            self.switches[site].append(Switch(module, statement))
        elif node.attr == "reuse" and self._is_reuse_argument(module, node):
            return
        elif node.attr == "reuse" and _is_tested(module, node):
            self.held.add(site)
            self.asked.add(site)
        elif node.attr in (*_STATE, "reuse_variables") or node.attr.startswith(("set_", "_")):
            site.block(refusals.SCOPE_STATE, f"line {node.lineno} uses its `{node.attr}`")
        else:
            self.held.add(site)
            if node.attr in _LISTING:
                self.listed.add(site)
            if node.attr == "global_variables":
                self.fully_listed.add(site)

    def _switch(self, site: Site, switch: Switch) -> None:
        if site.api == "get_variable_scope":
            if owner := self._innermost(switch):
                self.switches[owner].append(switch)
                return
            self.root_reuses = True
        self.switches[site].append(switch)

    def _innermost(self, switch: Switch) -> Site | None:
        for outer in switch.module.ancestors(switch.statement):
            if isinstance(outer, Function):
                break
            for item in reversed(outer.items) if isinstance(outer, ast.With) else ():
                if (site := self._at.get(item.context_expr)) and site.kind is Kind.SCOPE:
                    return site
        return None

    def _is_reuse_argument(self, module: Module, node: ast.AST) -> bool:
        sites = (self._at.get(outer) for outer in module.ancestors(node))
        values = [site.args.get("reuse") for site in sites if site and site.kind is Kind.SCOPE]
        return not {node, *module.ancestors(node)}.isdisjoint(values)

    def _escape(self, site: Site) -> None:
        self._escaped.add(site)
        self.held.add(site)
        self.objects_travel = True

    def _follow_unknown_objects(self) -> None:
        """Uses of a scope's own methods on something unknown, such as a parameter."""
        for module in self._project if self._escaped else ():
            for node in module.nodes(ast.Attribute):
                is_method = call_of(module, node) and node.attr in (*_LISTING, "reuse_variables")
                known = node in self._seen or self._project.resolve(module, node)
                if (is_method or node.attr in _ONLY_OF_SCOPES) and not known:
                    for site in self._escaped:
                        self._attribute(site, module, node)


def _is_tested(module: Module, node: ast.AST) -> bool:
    """Whether only its truth matters, since `AUTO_REUSE` becomes True."""
    match parent := module.parent(node):
        case ast.UnaryOp(ast.Not()):
            return True
        case ast.BoolOp():
            return _is_tested(module, parent)
    return isinstance(parent, ast.If | ast.IfExp) and parent.test is node


def _may_see(module: Module, target: ast.Name, use: ast.Name) -> bool:
    """`as scope` often rebinds a parameter of that name, or an earlier block's scope."""
    if module.function(use) is not module.function(target):
        return True
    if position(use) < position(target):
        return any(isinstance(outer, ast.For | ast.While) for outer in module.ancestors(use))
    around = set(module.ancestors(use))
    return not any(
        isinstance(item := module.parent(binding), ast.withitem)
        and item.context_expr.lineno > target.lineno
        and item not in around
        and module.parent(item) in around
        for binding in module.bindings(target)
    )
