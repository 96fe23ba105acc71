"""Gives the project's imports a stand-in for each package that either interpreter lacks."""

import builtins
import functools
import sys
import types
from typing import Any, Dict, List, Set

from ..context import SUPPORT_MODULE, callers, project_path
from ..course import Course
from ..rllib import old_gym
from . import arcade, attribute_dicts, debuggers, gym, images, mnist
from .unknown import Unknown

IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError"}


class Module(types.ModuleType):
    """Has the names that it is given, and an unknown value for every other."""

    def __init__(self, name: str, **names: Any) -> None:
        super().__init__(name)
        vars(self).update(names, __all__=list(names), __path__=[])

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        return getattr(vars(self).setdefault("_unknown", Unknown(self.__name__)), name)


def install(job: Dict[str, Any], course: Course, handled: Dict[Any, Set[str]]) -> None:
    """Libraries are left the real modules, and a project that catches the error gets it."""
    absent: List[str] = job["absent"]
    modules: Dict[str, Any] = {}
    if "gym" in absent:
        modules = _linked(gym.modules(job, course))
        # The probe's own fixtures, and a project's entry points, are imported by name.
        sys.modules.update({name: modules[name] for name in modules if name not in sys.modules})
    if job["old_gym"]:
        old_gym.install(job, course)
    pictures = images.modules()
    modules.update(_linked({**pictures, **arcade.modules(), **attribute_dicts.modules()}))
    real_import = builtins.__import__

    def stood_in(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        top = name.partition(".")[0]
        if level or not project_path((globals or {}).get("__file__") or ""):
            return real_import(name, globals, locals, fromlist, level)
        if name.startswith(mnist.HOMES):
            return mnist.imported(name, bool(fromlist), course)
        if top not in absent:
            try:
                module = real_import(name, globals, locals, fromlist, level)
            except ModuleNotFoundError as error:
                if not (fromlist and error.name in job.get("unpublished", ())):
                    raise
                return instead(str(error.name), name, globals, fromlist)
            if "read_mnist" in (fromlist or ()) and name.endswith(SUPPORT_MODULE[:-3]):
                vars(module)["read_mnist"] = mnist.reader(course)
            if top == "gym" and "gym" in sys.modules and not (job["rllib"] or job["old_gym"]):
                gym.seed_real(sys.modules["gym"], job, course)
            if top == "tensorflow" and "debug" in (*name.split("."), *(fromlist or ())):
                debuggers.leave_out(course)
            if top == "scipy" and "scipy.misc" in sys.modules:
                _restore(sys.modules["scipy.misc"], pictures["scipy.misc"], course)
            return module
        return instead(top, name, globals, fromlist)

    def instead(top: str, name: str, globals: Any, fromlist: Any) -> Any:
        if top != "gym":
            place = globals["__file__"], _frame_of(globals).f_lineno
            if IMPORT_ERRORS & handled.get(place, set()):
                raise ModuleNotFoundError("No module named '{}'".format(top), name=top)
            course.use(top)
        if fromlist == ("*",) and not (top == "gym" and name in modules):
            return _with_names_for(name, globals)
        wanted = name if fromlist else top
        return modules.setdefault(wanted, Module(wanted))

    builtins.__import__ = stood_in


def _linked(names: Dict[str, Dict[str, Any]]) -> Dict[str, Module]:
    modules = {name: Module(name, **own) for name, own in names.items()}
    for name in (name for name in modules if "." in name):
        parent, _, child = name.rpartition(".")
        setattr(modules[parent], child, modules[name])
    return modules


def _restore(module: Any, functions: Dict[str, Any], course: Course) -> None:
    """Those that an installed package has dropped."""

    def call(label: str, function: Any, *args: Any, **kwargs: Any) -> Any:
        course.use(label + ", which this SciPy has dropped")
        return function(*args, **kwargs)

    for name in set(functions) - set(vars(module)):
        setattr(
            module, name, functools.partial(call, module.__name__ + "." + name, functions[name])
        )


def _with_names_for(name: str, importer: Dict[str, Any]) -> Module:
    """For a star import: any name that the file mentions and has not yet got."""
    codes, module = [_frame_of(importer).f_code], Module(name)
    for code in codes:
        codes += [each for each in code.co_consts if isinstance(each, types.CodeType)]
    names = {each for code in codes for each in code.co_names if not each.startswith("_")}
    module.__all__.extend(sorted(names - set(importer) - set(vars(builtins))))
    return module


def _frame_of(names: Dict[str, Any]) -> Any:
    return next(frame for frame in callers() if frame.f_globals is names)
