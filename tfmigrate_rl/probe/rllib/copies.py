"""What becomes of a model's weights when RLlib builds it in a policy, a worker or a pickle."""

import contextlib
import importlib
import sys
from typing import Any, Dict, Iterator, List, Sequence, Tuple

import numpy as np

from ..context import current_line, describe_error, project_path, tf
from ..driving import modules
from . import policies
from .checks import BuiltModel, Fault, failed_at, fault, names, patched
from .policies import listed

Loaded = List[Tuple[Any, Any, str]]
"""A variable, the value that it was given, and the line that gave it."""


@contextlib.contextmanager
def _watching_loads() -> Iterator[Loaded]:
    loaded: Loaded = []

    def note(load: Any, *args: Any, **kwargs: Any) -> Any:
        result = load(*args, **kwargs)
        owner = args[0] if args and hasattr(args[0], "weights") else result
        line = current_line()
        if line and tf.executing_eagerly():
            loaded.extend((v, v.numpy(), line) for v in getattr(owner, "weights", ()))
        return result

    keras = tf.keras
    with contextlib.ExitStack() as stack:
        stack.enter_context(patched(keras.layers.Layer, "set_weights", note))
        stack.enter_context(patched(keras.Model, "load_weights", note))
        stack.enter_context(patched(keras.models, "load_model", note))
        yield loaded


def in_policy(built: BuiltModel, graph_policy: bool) -> Iterator[Fault]:
    """Build a real eager policy, see that what the constructor loaded is there, and train it."""
    try:
        with _watching_loads() as loaded:
            policy = policies.policy(built.setup, built.model_class)
        yield from _overwritten(built, policy, loaded, graph_policy)
        policies.train(policy, built.setup)
    except Exception as failure:
        error = describe_error(failure)
        # Any other error may be of the made-up batch's making.
        if error["lines"] or "variable being created" in error["message"]:
            yield fault("untrainable", "an eager policy stops with ", failed_at(error), error=error)


def _overwritten(built: BuiltModel, policy: Any, loaded: Loaded, graph: bool) -> Iterator[Fault]:
    last = {id(variable): (value, line) for variable, value, line in loaded}
    variables = listed(policy.model.variables())
    places = [place for place, variable in enumerate(variables) if id(variable) in last]
    ways: List[Tuple[str, Any]] = [
        ("by the time that the policy is built", lambda: [v.numpy() for v in variables])
    ]
    if graph:
        ways.append(('when a policy with framework="tf" is built', lambda: _in_graph(built)))
    for when, read in ways if places else ():
        values = read()
        if len(values) != len(variables):
            continue
        lost = [
            variables[p] for p in places if not np.allclose(values[p], last[id(variables[p])][0])
        ]
        # A head that is started afresh after the load is meant to be.
        if len(lost) == len(places) or (lost and read is not ways[0][1]):
            message = "the weights that are loaded here are overwritten {}: {}"
            yield fault("overwritten", message.format(when, names(lost)), last[id(lost[0])][1])
            return


def _in_graph(built: BuiltModel) -> List[Any]:
    with contextlib.suppress(Exception), policies.own_graph():
        policy = policies.policy(built.setup, built.model_class)
        return list(policy.get_session().run(listed(policy.model.variables())))
    return []


@contextlib.contextmanager
def _another_process() -> Iterator[None]:
    """Forget the project's modules, as a process that has not imported them."""

    def forget() -> Dict[str, Any]:
        files = {name: vars(module).get("__file__") for name, module in _loaded_modules()}
        return {name: sys.modules.pop(name) for name, f in files.items() if project_path(f or "")}

    known = forget()
    try:
        yield
    finally:
        forget()
        sys.modules.update(known)


def _loaded_modules() -> List[Tuple[str, Any]]:
    return [(name, each) for name, each in list(sys.modules.items()) if hasattr(each, "__dict__")]


def _shared(first: BuiltModel, others: Sequence[BuiltModel]) -> List[Any]:
    known = {id(variable) for other in others for variable in other.used}
    return [variable for variable in first.used if id(variable) in known]


def in_workers(built: BuiltModel, path: str, others: Sequence[BuiltModel]) -> Iterator[Fault]:
    """RLlib copies to each worker only what the model lists. `others` are of the same file."""
    synced = {id(variable) for variable in listed(built.model.variables())}
    if all(id(variable) in synced for variable in built.used):
        return
    with _another_process():
        model_class = getattr(modules.load(path), built.model_class.__name__)
        remote = BuiltModel(model_class, built.setup, built.rows)
    apart = [
        own
        for own, other in zip(built.used, remote.used)
        if id(own) not in synced and not np.array_equal(own.numpy(), other.numpy())
    ]
    twin = BuiltModel(built.model_class, built.setup, built.rows)
    shared = {id(variable) for variable in _shared(built, [twin, *others])}
    if any(id(variable) in shared for variable in apart):
        message = "each worker gets other values of the shared {}, since `variables()` omits it"
        yield fault("lost-sharing", message.format(names([v for v in apart if id(v) in shared])))
    elif apart:
        message = "`variables()` omits {}, so each worker and each restored policy draws its own"
        yield fault("note", message.format(names(apart)))


def in_pickles(built: BuiltModel, others: Sequence[BuiltModel]) -> Iterator[Fault]:
    """A class of the running script reaches the registry, and each worker, pickled by value."""
    twin = BuiltModel(built.model_class, built.setup, built.rows)
    shared = _shared(built, [twin, *others])
    if not shared:
        return
    pickler: Any = importlib.import_module("ray.cloudpickle")
    script = sys.modules[built.model_class.__module__]
    pickler.register_pickle_by_value(script)
    try:
        pickles = [pickler.dumps(each.model_class) for each in (built, twin, *others)]
        with _another_process():
            sys.modules[script.__name__] = type(script)(script.__name__)
            copies = [
                BuiltModel(pickler.loads(data), each.setup, each.rows)
                for data, each in zip(pickles, (built, twin, *others))
            ]
        how = "" if len(_shared(copies[0], copies[1:])) == len(shared) else "gets copies of its own"
    except Exception as error:
        how = "cannot load it ({})".format(type(error).__name__)
    finally:
        pickler.unregister_pickle_by_value(script)
        sys.modules[script.__name__] = script
    if how:
        message = "{} is shared, but RLlib pickles a script's classes, and a worker {}"
        yield fault("lost-sharing", message.format(names(shared), how))
