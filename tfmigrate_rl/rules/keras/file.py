"""A module on its way through one of the Keras rules."""

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise

from tfmigrate_rl.analysis.arguments import argument
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.names import SUPPORT
from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.editing.calls import Edit
from tfmigrate_rl.editing.editor import Editor
from tfmigrate_rl.editing.syntax import is_whole_value
from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.keras.era import Era, Eras
from tfmigrate_rl.rules.keras.kinds import Kind, Kinds
from tfmigrate_rl.rules.keras.names import keras_call, keras_name
from tfmigrate_rl.rules.keras.refusals import KERAS_STAYS
from tfmigrate_rl.rules.rule import Step

_KEEPS_KERAS_2 = ("rllib", "tf_keras", "TF_USE_LEGACY_KERAS")


class KerasFile:
    def __init__(self, step: Step, module: Module, kinds: Kinds, eras: Eras) -> None:
        self.step, self.module, self.project = step, module, step.project
        self.kinds, self.origins, self._eras = kinds, kinds.origins, eras

    @cached_property
    def era(self) -> Era:
        return self._eras.of(self.module.path, ran_on_tf1=self.step.target.ran_on_tf1)

    @cached_property
    def near(self) -> list[Module]:
        """The files that may run in one process with it."""
        return [each for each in self.project if self.origins.programs.can_meet(self.module, each)]

    @property
    def editor(self) -> Editor:
        return self.step.editor(self.module)

    def beside(self, module: Module) -> "KerasFile":
        return KerasFile(self.step, module, self.kinds, self._eras)

    def name(self, node: ast.AST) -> str:
        return keras_name(self.project, self.module, node)

    def called(self, node: ast.AST | None) -> str:
        return keras_call(self.project, self.module, node)

    def is_a(self, node: ast.expr, kind: Kind) -> bool:
        return self.kinds.is_a(self.module, node, kind)

    def calls(self) -> Iterator[tuple[ast.Call, str]]:
        """Each call of Keras, with its name."""
        return ((x, name) for x in self.module.nodes(ast.Call) if (name := self.called(x)))

    def method_calls(self, kind: Kind, *names: str) -> Iterator[tuple[ast.Call, ast.Attribute]]:
        for call in self.module.nodes(ast.Call):
            method = call.func
            if not isinstance(method, ast.Attribute) or method.attr not in names:
                continue
            if self.is_a(method.value, kind) and not self.is_overridden(method):
                yield call, method

    def has_one(self, model: ast.expr, end: str) -> bool:
        """Whether a model is known to have just one of its `inputs`, or of its `outputs`."""
        place, found = ("inputs", "outputs").index(end), []
        for home, made, _ in self.origins.of(self.module, model):
            if isinstance(made, ast.Call):
                given = argument(made, end, place)
                match given:
                    case ast.List([only]):
                        given = only
                is_sequential = keras_call(self.project, home, made) == "models.Sequential"
                found.append(is_sequential or (given and self.kinds.of(home, given) == Kind.TENSOR))
        return bool(found) and all(found)

    def is_overridden(self, member: ast.Attribute) -> bool:
        """Whether its owner is of a class of the project, which may have such a member itself."""
        if self.origins.is_library_object(self.module, member.value):
            return False
        functions = (x.name for module in self.near for x in module.nodes(ast.FunctionDef))
        is_own = any(self.project.is_keras_layer(each) for each in self.project.classes())
        return is_own and (
            member.attr in functions or any(self.origins.stores(self.module, member))
        )

    def program_mentions(self, *words: str) -> bool:
        return any(module.mentions(word) for module in self.near for word in words)

    def spell(self, name: str) -> str:
        """The text for a name below `keras.`, in the style of the file's imports."""
        imported = {
            self.project.qualified(self.module, alias): alias.asname or alias.name.partition(".")[0]
            for alias in self.module.nodes(ast.alias)
            if self.module.function(alias) is None
        }
        for root in ("keras", "tensorflow.keras"):
            if f"{root}.{name}" in imported:
                return imported[f"{root}.{name}"]
        for root in ("keras", "tensorflow.keras"):
            if root in imported:
                return f"{imported[root]}.{name}"
        root = next((x.partition("keras")[0] for x in imported if x and "keras." in x), "?")
        if root not in ("", "tensorflow."):
            return f"{self.step.tf(self.module)}.keras.{name}"
        home = name.partition(".")[0]
        if home == "ops" or f"{root}keras.{home}" in imported:
            return self.step.imported(self.module, f"{root}keras", name)
        home, _, last = name.rpartition(".")
        return self.step.imported(self.module, f"{root}keras.{home}", last)

    def edit_call(self, node: ast.Call, parameters: Sequence[str], edit: Edit) -> None:
        """Breaking a call that is inside another makes it harder to read."""
        is_whole = is_whole_value(self.module, node)
        self.editor.edit_call(node, parameters, lambda x: edit(x) or x.code(wrap=is_whole))

    def delete(self, statements: Iterable[ast.stmt]) -> None:
        """A paragraph that loses all its statements loses its comments and its blank line too."""
        editor, lines, gone = self.editor, self.module.text.split("\n"), set(statements)

        def is_apart(first: ast.stmt, second: ast.stmt) -> bool:
            return not all(map(str.strip, lines[first.end_lineno : second.lineno - 1]))

        for statement in gone:
            block = self.module.block(statement)
            place = block.index(statement)
            rest = block[place:]
            end = next(
                (n for n, pair in enumerate(pairwise(rest), 1) if is_apart(*pair)), len(rest)
            )
            ends_paragraph = gone.issuperset(rest[:end])
            editor.remove(statement, with_comments=ends_paragraph)
            editor.forget_comments(statement)
            if ends_paragraph and (not place or is_apart(block[place - 1], statement)):
                # The gap below goes, or the one above where the block ends here.
                upper, lower = (
                    rest[end - 1 : end + 1] if end < len(rest) else (block[place - 1], statement)
                )
                first = last = upper.end_lineno or 0
                while last < lower.lineno - 1 and not lines[last].strip():
                    last += 1
                starts = self.module.text.line_starts
                editor.replace_span((starts[first], starts[last]), "")

    def support(self, name: str) -> str:
        return self.step.support(self.module, name)

    def fixed(self, node: ast.AST, message: str) -> None:
        self.step.fixed(self.module, node, message)

    def refuse(self, node: ast.AST, refusal: Refusal, message: str) -> None:
        """Report code that stays, and keep the programs that load it on Keras 2 meanwhile."""
        self.step.decline(self.module, node, refusal, message)
        if self.step.target.may_break or self.step.target.compat_fallback:
            return
        imported = self.origins.programs.imported
        users = [self.module, *(each for each in self.project if self.module in imported(each))]
        for module in {*users, *(each for user in users for each in imported(user))}:
            self.step.withdraw(module, KERAS_STAYS)


# Most rules change nothing, and the next can use what they found out.
_kinds, _eras = lru_cache(maxsize=1)(Kinds), lru_cache(maxsize=1)(Eras)


def keras_files(step: Step, *, on_keras_2: bool = False) -> list[KerasFile]:
    """None of a project that stays on Keras 2, as RLlib's must, unless the rule suits that too."""
    original = step.original
    if not original.mentions("keras"):
        return []
    if not on_keras_2 and stays_on_keras_2(original):
        return []
    kinds, eras = _kinds(step.project), _eras(original)
    modules = (x for x in step.project if step.project.editable(x) and x.path.stem != SUPPORT)
    return [KerasFile(step, module, kinds, eras) for module in modules]


def stays_on_keras_2(project: Project) -> bool:
    own = [module for module in project if module.path.stem != SUPPORT]
    return any(module.mentions(word) for module in own for word in _KEEPS_KERAS_2)


def on_each_file(*passes: Callable[[KerasFile], None]) -> Callable[[Step], None]:
    def run(step: Step) -> None:
        for file in keras_files(step):
            for each in passes:
                each(file)

    return run
