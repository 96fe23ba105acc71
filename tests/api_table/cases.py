"""Make a name's cases from its specs and its TF 1.15 signature."""

import ast
import copy
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from tests.api_table import inputs
from tests.api_table.specs import Keywords, Spec
from tfmigrate_rl.analysis.tf_api import entry, signatures
from tfmigrate_rl.analysis.tf_api.signatures import Signature

_NAME = "NAME_"
_NO_SIGNATURE = Signature.parse("")
_OTHER_INPUTS = {"f": "f64 r3 +f16 +i32 +r0 +r1 +np", "i": "i64 +r3 +np"}
_TOO_ROUGH_IN_FLOAT16 = ("linalg.", "distributions.", "non_max_suppression", "is_numeric")


@dataclass(frozen=True)
class Case:
    template: str
    code: str
    """With `$` for the name, and a written `\\n` between lines."""
    marks: str = ""

    def source(self, name: str) -> str:
        return self.code.replace("\\n ", "\n").replace("$", f"tf.{name}")


class Code:
    """Its edits apply to each call of `$` in it, and give a new one."""

    def __init__(self, text: str, signature: Signature) -> None:
        self._tree = ast.parse(text.replace("\\n ", "\n").replace("$", _NAME))
        self._signature = signature

    def __str__(self) -> str:
        return ast.unparse(self._tree).replace(_NAME, "$").replace("\n", "\\n ")

    @functools.cached_property
    def _calls(self) -> list[ast.Call]:
        calls = (node for node in ast.walk(self._tree) if isinstance(node, ast.Call))
        return [call for call in calls if getattr(call.func, "id", "") == _NAME]

    def _bound(self, call: ast.Call) -> Keywords:
        given = dict(zip(self._signature.positional, call.args, strict=False))
        return given | {each.arg: each.value for each in call.keywords}

    @property
    def arguments(self) -> Keywords:
        return {name: value for call in self._calls for name, value in self._bound(call).items()}

    @property
    def keywords(self) -> set[str]:
        return {each.arg for call in self._calls for each in call.keywords if each.arg}

    def _edited(self, edit, by_position=None) -> "Code":
        """`by_position` is how many arguments go by position, if that is to change."""
        new = Code(str(self), self._signature)
        for call in new._calls:
            extra = call.args[len(self._signature.positional) :]
            given = edit(new._bound(call))
            count = len(call.args) if by_position is None or extra else by_position
            leading = []
            for name in self._signature.positional[:count]:
                if name not in given:
                    break
                leading.append(given.pop(name))
            call.args = leading + extra
            call.keywords = [ast.keyword(name, value) for name, value in given.items()]
        return new

    def given(self, values: Keywords) -> "Code":
        return self._edited(lambda given: given | values)

    def without(self, name: str) -> "Code":
        return self._edited(lambda given: {k: v for k, v in given.items() if k != name})

    def by_keyword(self) -> "Code":
        return self._edited(dict, by_position=0)

    def by_position(self) -> "Code":
        names = self._signature.positional
        last = max((at for at, name in enumerate(names) if name in self.arguments), default=-1)
        gaps = {k: v for k, v in self._defaults().items() if k in names[:last]}
        return self._edited(lambda given: gaps | given, by_position=last + 1)

    def with_defaults(self) -> "Code":
        return self._edited(lambda given: given | self._defaults() | given)

    def _defaults(self) -> Keywords:
        known = {k: v for k, v in self._signature.defaults.items() if v not in (None, "?", "-inf")}
        return {name: ast.parse(text, mode="eval").body for name, text in known.items()}

    def with_ints(self, spell: str) -> "Code":
        class Respell(ast.NodeTransformer):
            def visit_Constant(self, node):
                is_int = type(node.value) is int
                return ast.Name(spell.format(node.value)) if is_int else node

            def visit_Subscript(self, node):
                return node

            visit_Lambda = visit_Call = visit_BinOp = visit_Subscript

        respell = Respell().visit
        return self._edited(lambda given: {k: respell(copy.deepcopy(v)) for k, v in given.items()})


def signature_of(name: str) -> Signature:
    return entry(name).signature or _NO_SIGNATURE


def cases_of(name: str, specs: list[Spec]) -> list[Case]:
    found: dict[tuple[str, str], Case] = {}
    named = {key for spec in specs for _, values in spec.others for key in values}
    named |= {key for spec in specs for key in Code(spec.code, signature_of(name)).arguments}
    for place, spec in enumerate(specs):
        for marks, code in _variants(name, spec, None if place else named):
            marks = "".join(sorted({*spec.marks, *marks}))
            case = Case(spec.section.template, str(code), marks)
            found.setdefault((case.template, case.code), case)
    return list(found.values())


def _variants(name: str, spec: Spec, named: set[str] | None) -> Iterator[tuple[str, object]]:
    """The section's values go to a name's first spec, for parameters that are not `named`.

    `~` marks those that TF1 need not accept.
    """
    signature, is_packed = signature_of(name), spec.section.is_packed
    usual, costly = Code(spec.code, signature), "+" * is_packed
    others = [*spec.others]
    for values in spec.section.values if named is not None else ():
        taken = signature.defaults.keys() - (usual.arguments.keys() if is_packed else named)
        values = {key: value for key, value in values.items() if key in taken}
        parts = [values] if is_packed else [{key: value} for key, value in values.items()]
        others += [("", part) for part in parts if part]
    unasked = spec.section.unasked.items() if named is not None else ()
    others += [("?", {key: value}) for key, value in unasked if key in signature.defaults]
    yield "", usual
    yield from ((marks, usual.given(values)) for marks, values in others)
    if "!" in spec.marks or (is_packed and named is None):
        return
    sound = [usual.given(values) for marks, values in others if not marks]
    if is_packed:
        sound = sorted(sound, key=lambda code: len(code.arguments))[-1:]
    yield costly + "~", usual.by_keyword()
    takes_positions = "_sentinel" not in signature.defaults
    if takes_positions:
        yield "+~", usual.with_defaults()
    if takes_positions and _may_move_arguments(name):
        yield from ((costly + "~", code.by_position()) for code in sound)
    for code in (usual, *sound):
        yield "+~", code.with_ints("{}.0")
    yield "+~", usual.with_ints("np.int64({})")
    if spec.section.template == "call" and not (is_packed or name.startswith("keras.layers.")):
        others = _with_other_inputs(str(usual))
        is_rough = any(word in name for word in _TOO_ROUGH_IN_FLOAT16)
        yield from (each for each in others if not (is_rough and "_f16" in each[1]))


def _may_move_arguments(name: str) -> bool:
    known = entry(name)
    return bool(known.form) or known.signature != signatures.of_target(known.target or f"tf.{name}")


def _with_other_inputs(code: str) -> Iterator[tuple[str, str]]:
    arrays = [word for word in re.findall(r"(?<![\w.'])\w+\b(?!=)", code) if word in inputs.ARRAYS]
    kinds = [inputs.ARRAYS[word].dtype.kind for word in arrays]
    for suffix in _OTHER_INPUTS.get(kinds[0], "").split() if arrays else ():
        alike = [word for word, kind in zip(arrays, kinds, strict=True) if kind == kinds[0]]
        if suffix.lstrip("+").startswith("r"):
            alike = [word for word in alike if inputs.ARRAYS[word].shape == (3, 3)]
        elif suffix.lstrip("+") == inputs.UNTOUCHED:
            alike = alike[-1:]
        if alike:
            pattern = rf"(?<![\w.'])({'|'.join(alike)})\b(?!=)"
            marks = "+" * suffix.startswith("+")
            yield marks + "~", re.sub(pattern, rf"\1_{suffix.lstrip('+')}", code)
