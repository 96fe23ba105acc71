"""Which Keras a file was written for. Code that runs on both gets only the numbers of today."""

import ast
import builtins
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from tfmigrate_rl.analysis.dialect import Dialect, Dialects
from tfmigrate_rl.analysis.imports import imported_names
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.programs import Programs
from tfmigrate_rl.analysis.project import Project, tf_name
from tfmigrate_rl.analysis.tf_api import is_tf1_name
from tfmigrate_rl.rules.keras import tables
from tfmigrate_rl.rules.keras.kinds import Kind, Kinds
from tfmigrate_rl.rules.keras.names import keras_call, method_name

MODEL_FILES = (".h5", ".hdf5", ".keras")
_OLD_METHODS = frozenset(
    {"get_updates", "_make_predict_function", "predict_classes"}
    | {"fit_generator", "predict_generator", "evaluate_generator"}
)
_ONLY_IN_KERAS_3 = ("keras.ops.", "keras.src.ops.", "keras.random.")


@dataclass(frozen=True)
class Era:
    is_keras_2: bool
    """Whether something in its programs fails on Keras 3."""
    is_early: bool
    """Whether that is also a Keras with the old optimizers and a silent `predict`."""
    is_tf1: bool
    is_standalone: bool
    """Whether that is the `keras` package up to 2.3, which had an implementation of its own."""


class Eras:
    """Reads the project as the user wrote it, since the rules remove the evidence."""

    def __init__(self, original: Project) -> None:
        self._project, self._programs = original, Programs(original)
        self._dialects = Dialects(original)
        self.of = cache(self._find)

    def _find(self, path: Path, *, ran_on_tf1: bool) -> Era:
        module, dialect = self._project.modules[path], self._dialects.of(path)
        signs = self._near(module)
        is_tf1 = dialect is Dialect.TF1 or (ran_on_tf1 and "gone" in signs)
        is_keras_2 = is_tf1 or (bool(signs & {"gone", "lr"}) and "keras 3" not in signs)
        is_early = is_keras_2 and (dialect is not Dialect.TF2 or "lr" in signs)
        packages = self._signs[module] & {"keras", "tf.keras"} or signs
        is_standalone = is_early and dialect is not Dialect.TF2 and "keras" in packages
        return Era(is_keras_2, is_early, is_tf1, is_standalone)

    @cached_property
    def _signs(self) -> dict[Module, set[str]]:
        return {module: self._shown_by(module) for module in self._project}

    @cached_property
    def _near(self) -> Callable[[Module], set[str]]:
        return self._programs.gathering(self._signs)

    def _shown_by(self, module: Module) -> set[str]:
        project = self._project
        used = (project.qualified(module, node) or "" for node, _ in project.tf_references(module))
        names = [*used, *(dotted for _, dotted in imported_names(module))]
        names = [each for each in names if (tf_name(each) or "").startswith("keras")]
        signs = {"keras" if each.startswith("keras") else "tf.keras" for each in names}
        signs |= {"gone" for each in names if is_tf1_name(each)}
        signs |= {"keras 3" for each in names if f"{tf_name(each)}.".startswith(_ONLY_IN_KERAS_3)}
        signs |= {"gone" for _, x in project.tf_references(module) if x == "disable_v2_behavior"}
        starred = _starred_names(module)
        # Star imports once gave `K`, `np` and names such as `adam`.
        signs |= {"gone" for name, home in starred.items() if not home.endswith(f".{name}")}
        for call in module.nodes(ast.Call):
            name = starred.get(getattr(call.func, "id", "")) or keras_call(project, module, call)
            keywords, known = {x.arg for x in call.keywords}, tables.signatures().get(name)
            old_keywords = {"nb_epoch", "batch_input_shape", *(known.keras_1 if known else ())}
            is_old_method = bool(names) and method_name(call) in _OLD_METHODS
            is_old_call = is_old_method or self._is_old_use_of_model(module, call)
            if name.startswith("optimizers.") and keywords & {"lr", "decay"}:
                signs.add("lr")
            elif is_old_call or keywords & old_keywords:
                signs.add("gone")
        return signs

    def _is_old_use_of_model(self, module: Module, call: ast.Call) -> bool:
        match call:
            case ast.Call(ast.Attribute(model, "predict_proba")):  # scikit-learn has it too
                return self._kinds.is_a(module, model, Kind.MODEL)
            case ast.Call(ast.Attribute(model, "save" | "save_weights" as method), [path, *_]):
                accepted = (".weights.h5", ".weights.json") if "weights" in method else MODEL_FILES
                is_rejected = surely_ends_otherwise(text_ending(path), accepted)
                return is_rejected and self._kinds.is_a(module, model, Kind.MODEL)
        return False

    @cached_property
    def _kinds(self) -> Kinds:
        return Kinds(self._project)


def _starred_names(module: Module) -> dict[str, str]:
    """The names that it reads from Keras through `import *`, each with today's."""
    stars = (dotted for alias, dotted in imported_names(module) if alias.name == "*")
    files = [name[6:] for dotted in stars if (name := tf_name(dotted) or "").startswith("keras")]
    is_alone = len(files) == len(module.globals.bindings.get("*", ()))
    return {
        name: home or ""
        for file in files
        for name, home in tables.homes().get(file, {}).items()
        if (is_alone or name not in ("K", "np"))
        and any(not module.bindings(each) for each in module.names_by_id.get(name, ()))
        and not hasattr(builtins, name)
    }


def surely_ends_otherwise(ending: str, accepted: tuple[str, ...]) -> bool:
    return "." in ending and not any(ending.endswith(x) or x.endswith(ending) for x in accepted)


def text_ending(node: ast.expr) -> str:
    """The constant text in which a string or path surely ends."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr([*_, last]) | ast.BinOp(_, ast.Add() | ast.Div(), last):
            return text_ending(last)
        case ast.BinOp(pattern, ast.Mod()) | ast.Call(ast.Attribute(pattern, "format")):
            return text_ending(pattern).rpartition("}")[2].rpartition("%")[2]
        case ast.Call(ast.Attribute(ast.Attribute(attr="path"), "join"), [*_, last]):
            return text_ending(last)
    return ""
