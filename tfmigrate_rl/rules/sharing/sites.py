"""Find every place that opens a scope, creates a variable, or looks variables up by name."""

import ast
import enum
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from tfmigrate_rl.analysis.arguments import bind, is_constant
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import Definition
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.analysis.tf_api import Effect, Role, entry
from tfmigrate_rl.analysis.tf_api.forms import Layer, Scoped, Style
from tfmigrate_rl.analysis.tf_api.topics.layers import (
    NOT_SUPPORTED,
    OF_PROJECTED_CELLS,
    WRAPPER_PARAMETERS,
)
from tfmigrate_rl.editing.syntax import call_of, end_position, is_alias, is_set_just_above
from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.sharing import refusals
from tfmigrate_rl.rules.sharing.cell_classes import is_called_plainly, lacking_member
from tfmigrate_rl.rules.sharing.custom_getters import only_redirect


class Kind(enum.Enum):
    SCOPE = "variable scope"
    SCOPE_OBJECT = "scope object"
    DEFAULTS = "arg_scope"
    GRAPH = "graph"
    RESET = "graph reset"
    TEMPLATE = "template"
    REPEAT = "slim.repeat or slim.stack"
    LAYER = "layer"
    STATELESS = "layer without weights"
    VARIABLE = "get_variable"
    TF_VARIABLE = "tf.Variable"
    RNN = "RNN loop"
    CELL_HELPER = "RNN wrapper or state"
    READER = "reader of a collection"
    LISTING = "Saver or initializer, which needs a list of all the variables"
    OTHER_CREATOR = "creator that has no rewrite"


@dataclass(eq=False)
class Site:
    module: Module
    node: ast.expr
    """The call, or the bare reference if the function is passed on as a value."""
    kind: Kind
    api: str
    parameters: Sequence[str] = ()
    args: dict[str, ast.expr] = field(default_factory=dict)
    layer: Layer | None = None
    blocker: tuple[Refusal, str] | None = None
    assumed_harmless: set[str] = field(default_factory=set)
    """The libraries that run under this scope, and are taken to create no variables."""

    def __repr__(self) -> str:
        return f"<{self.api} at {self.module.path.name}:{self.node.lineno}>"

    @property
    def support_name(self) -> str:
        """What the added module has in its place."""
        return entry(self.api).target.removeprefix("support.")

    @property
    def call(self) -> ast.Call:
        assert isinstance(self.node, ast.Call)
        return self.node

    @property
    def is_called(self) -> bool:
        return isinstance(self.node, ast.Call)

    @property
    def style(self) -> Style | None:
        return self.layer.style if self.layer else None

    @property
    def is_tf1(self) -> bool:
        """False for what is not this rule's to remove, and matters only beside what is."""
        others = (Kind.TF_VARIABLE, Kind.GRAPH, Kind.LISTING)
        return self.kind not in others and self.style is not Style.KERAS

    @property
    def is_creator(self) -> bool:
        return self.kind in (Kind.LAYER, Kind.VARIABLE, Kind.TF_VARIABLE, Kind.OTHER_CREATOR)

    @property
    def is_numbered(self) -> bool:
        """Whether TF1 added a number to the layer's name if its scope had that name already."""
        return self.name is None or self.style in (Style.CLASS, Style.CELL)

    @property
    def is_recurrent(self) -> bool:
        return self.kind in (Kind.RNN, Kind.CELL_HELPER) or "Cell" in self.api

    @property
    def is_object(self) -> bool:
        """Whether it constructs a layer, where a function would also apply it."""
        return self.style in (Style.CLASS, Style.CELL, Style.KERAS)

    @property
    def is_base(self) -> bool:
        return isinstance(self.module.parent(self.node), ast.ClassDef)

    @property
    def is_applied(self) -> bool:
        """Whether the layer is called on the spot."""
        return call_of(self.module, self.node) is not None

    @property
    def function(self) -> ast.AST:
        return self.module.function(self.node) or self.module.tree

    @property
    def with_item(self) -> ast.withitem | None:
        parent = self.module.parent(self.node)
        return parent if isinstance(parent, ast.withitem) else None

    @property
    def with_statement(self) -> ast.With:
        statement = self.module.statement(self.node)
        assert isinstance(statement, ast.With)
        return statement

    def given(self, *names: str) -> ast.expr | None:
        """The first of these arguments that is there and is not a literal None."""
        found = (self.args.get(name) for name in names)
        return next((node for node in found if node and not is_constant(node, None)), None)

    @property
    def name(self) -> ast.expr | None:
        return self.given("scope") if self.style is Style.SLIM else self.given("name")

    def block(self, refusal: Refusal, message: str) -> None:
        self.blocker = self.blocker or (refusal, message)


OWN = "the user's own"
COLLECTIONS = {
    "TRAINABLE_VARIABLES": "trainable_variables",
    "GLOBAL_VARIABLES": "variables",
    "VARIABLES": "variables",
    "REGULARIZATION_LOSSES": "regularization_losses",
    "UPDATE_OPS": "update_ops",
    "MODEL_VARIABLES": "model_variables",
}
_KINDS = {
    Role.SCOPE: Kind.SCOPE,
    Role.SCOPE_OBJECT: Kind.SCOPE_OBJECT,
    Role.NAMED_VARIABLE: Kind.VARIABLE,
    Role.TEMPLATE: Kind.TEMPLATE,
    Role.GRAPH_RESET: Kind.RESET,
    Role.ARG_SCOPE: Kind.DEFAULTS,
    Role.REPEAT: Kind.REPEAT,
    Role.CELL_STATE: Kind.CELL_HELPER,
    Role.CELL_BASE: Kind.CELL_HELPER,
    Role.RNN_LOOP: Kind.RNN,
}
_READS = (Role.COLLECTION, Role.VARIABLE_LIST, Role.PENALTY_LIST, Role.PENALTY_SUM)
_ANY_NUMBER = ("first", *(f"#{index}" for index in range(1, 20)))


def find_sites(project: Project, module: Module) -> list[Site]:
    found = []
    for reference, api in project.tf_references(module):
        node = call_of(module, reference) or reference
        # `dense = tf.layers.dense` is seen through at each use, and goes when those have.
        is_named = node is reference and is_alias(module, node)
        if not is_named and (site := _site(project, module, node, api)):
            found.append(site)
    found += _other_sites(project, module)
    defaults = {site.node for site in found if site.kind is Kind.DEFAULTS}
    for site in found:
        _bind(project, site)
        listing = module.parent(site.node)
        if isinstance(listing, ast.List | ast.Tuple) and module.parent(listing) in defaults:
            site.kind = Kind.STATELESS if site.style is Style.SLIM else site.kind
    return sorted(found, key=lambda site: end_position(site.node))


def collection_of(project: Project, site: Site) -> str | None:
    """The collection that a reader reads: OWN if it is the user's, "" if it is not ours."""
    form = entry(site.api).form
    fixed = form.collection if isinstance(form, Scoped) else None
    key = site.given("collection") if fixed else site.given("key", "name")
    if key is None:
        return fixed
    if choice := chosen_collection(site):
        sides = (choice.body, choice.orelse)
        either = {named_collection(project, site.module, each) for each in sides}
        return "variables" if either == {"variables", "trainable_variables"} else None
    return named_collection(project, site.module, key)


def chosen_collection(reader: Site) -> ast.IfExp | None:
    """The `a if c else b` that names its collection, in the call or in the statement above."""
    module, key = reader.module, reader.given("key", "collection", "name")
    if isinstance(key, ast.Name) and isinstance(value := module.value(key), ast.IfExp):
        return value if is_set_just_above(module, key) else None
    return key if isinstance(key, ast.IfExp) else None


def named_collection(project: Project, module: Module, key: ast.expr) -> str | None:
    while isinstance(key, ast.Name) and (value := module.value(key)) is not None:
        key = value
    if isinstance(key, ast.Constant):
        return str(key.value) if key.value in COLLECTIONS.values() else OWN
    api = project.tf(module, key) or ""
    return COLLECTIONS.get(api.removeprefix("GraphKeys."), "") if api else None


def _site(project: Project, module: Module, node: ast.expr, api: str) -> Site | None:
    known, called = entry(api), isinstance(node, ast.Call)
    if isinstance(layer := known.form, Layer):
        kind = Kind.LAYER if layer.weights else Kind.STATELESS
        return Site(module, node, kind, api, known.parameters, layer=layer)
    if known.role is Role.CELL_WRAPPER:
        parameters = WRAPPER_PARAMETERS.get(api.rpartition(".")[2], known.parameters)
        return Site(module, node, Kind.CELL_HELPER, api, parameters)
    if known.role in _KINDS:
        passes_on = known.role in (Role.ARG_SCOPE, Role.REPEAT)
        parameters = _ANY_NUMBER if passes_on else known.parameters
        return Site(module, node, _KINDS[known.role], api, parameters)
    if (known.role in _READS and known.form) or api == "add_to_collection":
        return _reader(project, module, node, api)
    if known.role in (Role.COLLECTION, Role.COLLECTION_USER):
        site = Site(module, node, Kind.READER, api, _ANY_NUMBER)
        site.block(refusals.UNSUPPORTED_READER, f"tf.{api} reads TF1's collections")
        return site
    if called and known.role is Role.VARIABLE and known.form:
        return Site(module, node, Kind.TF_VARIABLE, api, known.parameters)
    if called and known.role is Role.KERAS_LAYER and Effect.CREATES_VARIABLES in known.effects:
        return _keras_site(module, node, api, known.parameters)
    if Effect.BY_SCOPE in known.effects:
        site = Site(module, node, Kind.OTHER_CREATOR, api, _ANY_NUMBER)
        site.block(refusals.UNSUPPORTED_CREATOR, f"tf.{api} has no rewrite")
        return site
    return None


def _keras_site(module: Module, node: ast.expr, api: str, parameters: Sequence[str]) -> Site:
    """`api` is the name of the class, if that is the project's own."""
    name = api.rpartition(".")[2]
    default_name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
    parameters = (*parameters, *(f"#{index}" for index in range(len(parameters), 20)))
    layer = Layer(Style.KERAS, name, default_name, ("kernel", "bias"), len(parameters))
    return Site(module, node, Kind.LAYER, api, parameters, layer=layer)


def _reader(project: Project, module: Module, node: ast.expr, api: str) -> Site | None:
    site = Site(module, node, Kind.READER, api, entry(api).parameters)
    adds = api == "add_to_collection"
    _bind(project, site)
    collection = collection_of(project, site)
    if collection == "" and api != "get_collection" and not adds:
        collection = None
    if collection == "" or (adds and collection in (None, OWN)):
        return None
    if collection == OWN and not _holds_only_variables(project):
        return None
    if adds:
        site.block(refusals.UNSUPPORTED_READER, f"the code adds to the collection {collection}")
    elif site.given("suffix"):
        site.block(refusals.UNSUPPORTED_ARGUMENT, f"`suffix` of tf.{api} has no rewrite")
    elif collection in (None, "model_variables"):
        site.block(refusals.UNSUPPORTED_READER, "which collection this reads is not known")
    return site


def _holds_only_variables(project: Project) -> bool:
    """Whether the user's own collections are filled by `collections=`, and by nothing else."""
    calls = [call for module in project for call in module.nodes(ast.Call)]
    adds = any(getattr(call.func, "attr", "").startswith("add_to_collection") for call in calls)
    adds |= any(_collects_summary(project, m, x) for m in project for x in m.nodes(ast.Call))
    return not adds and any(each.arg == "collections" for call in calls for each in call.keywords)


def _collects_summary(project: Project, module: Module, call: ast.Call) -> bool:
    has_more = call.args[2:] or any(each.arg in ("collections", None) for each in call.keywords)
    return bool(has_more) and (project.tf_call(module, call) or "").startswith("summary.")


def _other_sites(project: Project, module: Module) -> Iterator[Site]:
    """Calls that are not spelled through TensorFlow's own names."""
    for call in module.nodes(ast.Call):
        target = project.resolve(module, call.func)
        if isinstance(target, Definition) and isinstance(target.node, ast.ClassDef):
            if project.is_keras_layer(target):
                init = project.method(target, "__init__")
                own = getattr(init.node, "args", None) if init else None
                names = tuple(each.arg for each in own.args[1:]) if own else ()
                yield _keras_site(module, call, target.node.name, names)
        elif isinstance(call.func, ast.Attribute) and target is None:
            receiver = project.tf_call(module, call.func.value)
            if call.func.attr == "as_default" and isinstance(module.parent(call), ast.withitem):
                yield Site(module, call, Kind.GRAPH, "Graph.as_default")
            elif (
                call.func.attr == "get_collection"
                and receiver != "get_variable_scope"
                and (site := _reader(project, module, call, "get_collection"))
            ):
                if receiver != "get_default_graph":
                    site.block(refusals.UNSUPPORTED_READER, "it reads another object's list")
                yield site


def _bind(project: Project, site: Site) -> None:
    if not isinstance(site.node, ast.Call):
        _check_reference(project, site)
        return
    if entry(site.api).role is Role.CELL_BASE:
        site.block(refusals.UNSUPPORTED_CREATOR, f"tf.{site.api} is no cell by itself")
    bound = bind(site.node, site.parameters)
    if bound is None:
        if site.is_tf1 and site.kind not in (Kind.REPEAT, Kind.CELL_HELPER):
            site.block(refusals.UNSUPPORTED_ARGUMENT, "the arguments cannot be told apart")
        bound = {"**": site.node}
    site.args = bound
    if site.style is Style.KERAS or site.kind is Kind.OTHER_CREATOR:
        return
    if site.layer and site.api.endswith(".LSTMCell") and bound.keys() & {"**", *OF_PROJECTED_CELLS}:
        site.layer = replace(site.layer, class_name="ProjectedLSTMCell")
    drops = site.layer and site.layer.class_name == "Dropout" and site.style is not Style.SLIM
    takes_options = site.kind in (Kind.SCOPE, Kind.RNN, Kind.READER, Kind.SCOPE_OBJECT)
    if "**" in bound and (drops or takes_options):
        site.block(refusals.UNSUPPORTED_ARGUMENT, "`**` may hide any option")
    for name, value in bound.items():
        if _is_read_otherwise(site, name, value):
            site.block(
                refusals.UNSUPPORTED_ARGUMENT, f"this `{name}` of tf.{site.api} has no rewrite"
            )
        if is_constant(value, None, False):
            continue
        if name == "custom_getter" and site.kind is Kind.SCOPE and only_redirect(project, value):
            continue
        if name.startswith("custom_getter"):
            site.block(refusals.CUSTOM_GETTER, "variables here go through a custom getter")
        elif name == "partitioner":
            site.block(refusals.PARTITIONER, "variables here are partitioned")
        elif name == "collections" and site.kind is Kind.VARIABLE:
            if "local_variables" in ast.unparse(value).lower() and _starts_locals(project):
                site.block(
                    refusals.UNSUPPORTED_ARGUMENT, "local variables are started on their own"
                )
        elif name in NOT_SUPPORTED and not _is_default(name, value):
            site.block(refusals.UNSUPPORTED_ARGUMENT, f"`{name}` of tf.{site.api} has no rewrite")
    is_tuple = bound.get("state_is_tuple") if site.kind is Kind.CELL_HELPER else None
    if is_tuple and not is_constant(is_tuple, True):
        site.block(refusals.UNSUPPORTED_ARGUMENT, "the state of this stack may be no tuple")
    if site.api == "VariableScope" and bound.keys() - {"reuse", "name"}:
        site.block(refusals.UNSUPPORTED_ARGUMENT, "a VariableScope with options of its own")


def _check_reference(project: Project, site: Site) -> None:
    """For a name that is not called where it stands."""
    is_cell_base = entry(site.api).role is Role.CELL_BASE
    if is_cell_base and site.is_base:
        if member := lacking_member(project, site.module, site.node):
            site.block(refusals.UNSUPPORTED_CREATOR, f"the cell uses `{member}` of TF1's layers")
        return
    if is_cell_base or site.style is Style.CELL:
        usable = is_called_plainly(site.module, site.node)
    else:
        usable = site.kind in (Kind.CELL_HELPER, Kind.DEFAULTS, Kind.VARIABLE) or (
            site.style is Style.SLIM or (site.style is Style.FUNCTION and site.kind is Kind.LAYER)
        )
    if not usable or site.is_base:
        site.block(refusals.UNSUPPORTED_CREATOR, f"tf.{site.api} is used other than by a call")


def _is_read_otherwise(site: Site, name: str, value: ast.expr) -> bool:
    """Values that the layer's TF2 form would take, and give another meaning."""
    if site.style is Style.CELL:
        is_projected = name in OF_PROJECTED_CELLS and not is_constant(value, None, False)
        return name == "trainable" or (is_projected and not site.api.endswith(".LSTMCell"))
    is_norm = site.layer is not None and site.layer.class_name == "BatchNormalization"
    if name == "updates_collections":
        return isinstance(value, ast.Constant) and value.value not in (None, "update_ops")
    if name == "axis":
        return is_norm and len(getattr(value, "elts", ())) > 1
    return is_norm and name.endswith("_initializer") and is_constant(value, None)


def _starts_locals(project: Project) -> bool:
    names = ("local_variables_initializer", "initialize_local_variables")
    return any(module.mentions(name) for module in project for name in names)


def _is_default(name: str, value: ast.expr) -> bool:
    return name == "state_keep_prob" and is_constant(value, 1.0, 1)
