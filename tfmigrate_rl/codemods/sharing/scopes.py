"""Which scopes can be open when a piece of code runs, across calls and files."""

import ast
import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, cast

from tfmigrate_rl.analysis.calls import CallGraph
from tfmigrate_rl.analysis.module import Function, Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.codemods.sharing.graphs import Graph
from tfmigrate_rl.codemods.sharing.patterns import ANY, join, pattern_of
from tfmigrate_rl.codemods.sharing.reuse import Reuse, ScopeUses, reuse_of
from tfmigrate_rl.codemods.sharing.sites import Kind, Site

_MOST_CONTEXTS = 32
_OPENERS = (Kind.SCOPE, Kind.DEFAULTS, Kind.GRAPH)
SOME_POLICY = cast(Definition, "the policy of any RLlib model")


class Context(NamedTuple):
    store: Graph | None = None
    policy: Definition | None = None
    """The RLlib model whose policy's scope the path starts from."""
    path: str = ""
    reuse: bool = False
    """Whether it may be reusing."""

    def meets(self, other: "Context") -> bool:
        """Whether both may start from the same root."""
        policies = {self.policy, other.policy}
        is_one = len(policies) == 1 or (SOME_POLICY in policies and None not in policies)
        return is_one and self.store is other.store


class Scopes:
    def __init__(
        self,
        project: Project,
        calls: CallGraph,
        sites: list[Site],
        uses: ScopeUses,
        graphs: dict[Site, Graph],
    ) -> None:
        self._project, self._calls, self._uses, self.graphs = project, calls, uses, graphs
        self.at = {site.node: site for site in sites}
        self._entry: dict[ast.AST, set[Context]] = defaultdict(set)
        self._outer: dict[ast.AST, set[Site]] = defaultdict(set)
        self.floating = [site for site in sites if _floats(site)]
        """Scopes that stay open outside their own block, so that anything may be under them."""
        self._lexical: dict[ast.AST, list[Site]] = {}
        self._policies: dict[ast.AST, Definition | None] = {}
        self._entered: dict[tuple[Site, Context], Context] = {}
        self._widened: set[ast.AST] = set()
        self._propagate()

    def lexical(self, module: Module, node: ast.AST) -> list[Site]:
        """The scopes and graphs that the function itself has open at `node`, outermost first."""
        if node not in self._lexical:
            self._lexical[node] = self._find_lexical(module, node)
        return self._lexical[node]

    def _find_lexical(self, module: Module, node: ast.AST) -> list[Site]:
        found: list[Site] = []
        for outer in module.ancestors(node):
            if isinstance(outer, Function):
                break
            if isinstance(outer, ast.With):
                items = outer.items
                if isinstance(node, ast.withitem):
                    items = items[: items.index(node)]
                sites = (self.at.get(item.context_expr) for item in items)
                found[:0] = [site for site in sites if site and self._opens(site)]
            node = outer
        return found

    def from_callers(self, function: ast.AST) -> set[Site]:
        """The sites that may have something open when `function` is called."""
        return self._outer[function].union(self.floating)

    def around(self, module: Module, node: ast.AST) -> set[Site]:
        function = module.function(node) or module.tree
        return self.from_callers(function).union(self.lexical(module, node))

    def contexts(self, module: Module, node: ast.AST, *, own_only: bool = False) -> set[Context]:
        found = {Context()} if own_only else self._entry[module.function(node) or module.tree]
        for site in self.lexical(module, node):
            if first := self._uses.reenters.get(site):
                before = self.contexts(module, first.node, own_only=own_only)
                reuse = self._uses.reuse(site) is not Reuse.NEVER or any(c.reuse for c in found)
                inside = (self.enter(first, context) for context in before)
                found = {c._replace(reuse=c.reuse or reuse) for c in inside}
            else:
                found = {self.enter(site, context) for context in found}
        return found

    def enter(self, site: Site, outer: Context) -> Context:
        """The context inside `site`: a scope, a graph, or a layer that calls a function."""
        if (site, outer) not in self._entered:
            self._entered[site, outer] = self._enter(site, outer)
        return self._entered[site, outer]

    def _enter(self, site: Site, outer: Context) -> Context:
        if site.kind is Kind.GRAPH:
            return Context(self.graphs[site])
        if site.kind is Kind.DEFAULTS:
            reuses = reuse_of(self._project, site) is not Reuse.NEVER or "**" in site.args
            return Context(outer.store, outer.policy, outer.path, outer.reuse or reuses)
        reuse = outer.reuse or self._uses.reuse(site) is not Reuse.NEVER
        if site.kind is not Kind.SCOPE:
            reuse = reuse or site.kind is Kind.TEMPLATE
            return Context(outer.store, outer.policy, join(outer.path, ANY), reuse)
        name = site.given("name_or_scope")
        if name is None:
            default = pattern_of(
                self._project, site.module, site.args.get("default_name", site.node)
            )
            return Context(outer.store, outer.policy, join(outer.path, default + ANY), reuse)
        if inner := self.at.get(name):
            if inner.api == "VariableScope":
                given = inner.given("name")
                path = pattern_of(self._project, site.module, given) if given else ""
                return Context(outer.store, None, path, reuse)
            if inner.api == "get_variable_scope":
                return Context(outer.store, outer.policy, outer.path, reuse)
        pattern = pattern_of(self._project, site.module, name)
        if pattern == ANY and self._uses.objects_travel:
            return Context(outer.store, outer.policy, ANY, reuse)
        return Context(outer.store, outer.policy, join(outer.path, pattern), reuse)

    def policy_of(self, module: Module, function: ast.AST) -> Definition | None:
        """The first class of the project in the RLlib model's line that has this method."""
        if function not in self._policies:
            self._policies[function] = self._find_policy(module, function)
        return self._policies[function]

    def _find_policy(self, module: Module, function: ast.AST) -> Definition | None:
        cls = module.method_class(function)
        if cls is None or not self._project.is_rllib_model(Definition(module, cls)):
            return None
        line = self._project.lineage(Definition(module, cls))
        own = (base for base in reversed(line) if isinstance(base, Definition))
        return next(base for base in own if self._project.is_rllib_model(base))

    def _opens(self, site: Site) -> bool:
        if site.kind is Kind.GRAPH:
            return site in self.graphs and not self.graphs[site].alone
        return site.kind in _OPENERS

    def _propagate(self) -> None:
        edges: dict[ast.AST, dict[tuple[Module, ast.expr], list[Definition]]] = defaultdict(dict)
        for module, at, callee in self._edges():
            edges[module.function(at) or module.tree].setdefault((module, at), []).append(callee)
        sent: dict[ast.expr, tuple[set[Context], set[Site]]] = defaultdict(lambda: (set(), set()))
        queue: dict[ast.AST, None] = {}
        for module in self._project:
            for function in (module.tree, *_functions(module)):
                if self._is_entry_point(module, function):
                    policy = self.policy_of(module, function)
                    self._entry[function].add(Context(None, policy, "", self._uses.root_reuses))
                if self.floating:
                    self._entry[function].add(Context(path=ANY, reuse=True))
                queue[function] = None
        while queue:
            del queue[function := next(iter(queue))]
            for (module, at), callees in edges[function].items():
                contexts, sites = self.contexts(module, at), self.around(module, at)
                if (site := self.at.get(at)) and site.is_tf1:
                    contexts, sites = {self.enter(site, c) for c in contexts}, sites | {site}
                contexts, sites = contexts - sent[at][0], sites - sent[at][1]
                sent[at][0].update(contexts)
                sent[at][1].update(sites)
                for callee in callees if contexts or sites else ():
                    if self._add(callee, contexts, sites):
                        queue[callee.node] = None

    def _edges(self) -> Iterator[tuple[Module, ast.expr, Definition]]:
        for module in self._project:
            for at in module.nodes(ast.Call) + module.nodes(ast.Attribute):
                site = self.at.get(at)
                if site is None or not site.is_tf1:
                    yield from ((module, at, each) for each in self._calls.callees.get(at, ()))
                    continue
                for name in ("func_", "activation", "activation_fn", "normalizer_fn", "#1", "#2"):
                    if value := site.given(name):
                        # An unknown activation is taken to create nothing; anything else may.
                        known_only = name.startswith(("activation", "#"))
                        passed = self._calls.passed_functions(module, value, known_only)
                        yield from ((module, at, each) for each in passed)

    def _add(self, callee: Definition, contexts: set[Context], sites: set[Site]) -> bool:
        known, outer = self._entry[callee.node], self._outer[callee.node]
        if policy := self.policy_of(callee.module, callee.node):
            contexts = {c._replace(policy=policy) for c in contexts}
        before = len(known), len(outer)
        outer |= sites
        if callee.node in self._widened:
            known.update(map(_widened, contexts))
        else:
            known |= contexts
        if len(known) > _MOST_CONTEXTS and callee.node not in self._widened:
            # Recursion would otherwise make ever longer paths.
            self._widened.add(callee.node)
            self._entry[callee.node] = set(map(_widened, known))
            return True
        return before != (len(known), len(outer))

    def _is_entry_point(self, module: Module, function: ast.AST) -> bool:
        """Whether code outside the project, with no scope open, may call it."""
        name = getattr(function, "name", "_")
        public = module.function(function) is None and (
            not name.startswith("_") or name[-2:] == "__"
        )
        if function is module.tree or public or function not in self._calls.callers:
            return True
        return Definition(module, function) in self._calls.escaping


@functools.lru_cache(maxsize=1 << 12)
def _widened(context: Context) -> Context:
    path = ANY if context.path else ""
    return Context(context.store, context.policy and SOME_POLICY, path, context.reuse)


def _functions(module: Module) -> list[ast.AST]:
    kinds = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
    return [node for kind in kinds for node in module.nodes(kind)]


def _floats(site: Site) -> bool:
    if site.kind not in (Kind.SCOPE, Kind.DEFAULTS) or site.api.endswith("add_arg_scope"):
        return False
    if site.with_item is None:
        return True
    return any(
        isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(site.with_statement)
    )
