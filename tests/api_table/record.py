"""TF 1.15's answers, in `answers/`. This asks it about each name whose cases have changed:

python -m tests.api_table.record TF1_PYTHON
"""

import ast
import hashlib
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tests.api_table import programs, specs
from tests.api_table.cases import Case, Code, cases_of, signature_of
from tests.api_table.observing import agree, observe
from tfmigrate_rl.analysis.tf_api import entry, tables
from tfmigrate_rl.analysis.tf_api.topics import ENTRIES
from tfmigrate_rl.analysis.tf_api.topics.operations import MOVED_NAMESPACES

FILE = Path(__file__).with_name("answers.tsv")
UNCOMPARED = Path(tables.__file__).with_name("uncompared.tsv")
UNASKED = "unasked"


@dataclass
class Group:
    """The names that TF1 had for one thing, and its answers."""

    names: list[str]
    stamp: str
    """Of the specs that the cases were made from."""
    telling: set[str] = field(default_factory=set)
    """The optional parameters without which some case has another answer."""
    answers: dict[Case, str] = field(default_factory=dict)


def handled_names() -> set[str]:
    """Each function and class of TF 1.15 that the tool maps or keeps, and each other mapping."""
    names = {*tables.parameters("tf1")}
    kept = {x for x in names if entry(x).target or tables.tf2_has(f"tensorflow.{x}")}
    return kept | {each.name for each in ENTRIES if each.form and not each.is_added}


def stamp_of(name: str, own: list[specs.Spec]) -> str:
    def text(values: specs.Keywords) -> list:
        return [(key, ast.dump(value)) for key, value in values.items()]

    taken = signature_of(name).defaults
    shared = [[x for x in text(values) if x[0] in taken] for values in own[0].section.values]
    shared.append([x for x in text(own[0].section.unasked) if x[0] in taken])
    lines = [
        (
            x.section.template,
            x.section.is_packed,
            x.code,
            x.marks,
            [(m, text(v)) for m, v in x.others],
        )
        for x in own
    ]
    return hashlib.sha256(repr(([*filter(None, shared)], lines)).encode()).hexdigest()[:6]


def read() -> dict[str, Group]:
    """Below a group's line, each line has a template, an answer and the cases that gave it."""
    groups = {}
    for line in FILE.read_text().splitlines():
        first, second, *rest = line.split("\t")
        if first.startswith("= "):
            group = Group(first.split()[1:], second, set(rest[0].split()))
            groups[group.names[0]] = group
            continue
        for text in rest:
            code = text.lstrip("+!?")
            group.answers[Case(first, code, text.removesuffix(code))] = second
    return groups


def write(groups: list[Group]) -> None:
    lines = []
    for group in groups:
        lines.append(f"= {' '.join(group.names)}\t{group.stamp}\t{' '.join(sorted(group.telling))}")
        alike: dict[tuple[str, str], list[str]] = {}
        for case, answer in group.answers.items():
            alike.setdefault((case.template, answer), []).append(case.marks + case.code)
        lines += ["\t".join([*key, *codes]) for key, codes in alike.items()]
    FILE.write_text("\n".join(lines) + "\n")


def ask(python: str, questions: list[tuple[str, Case]]) -> list[str]:
    """What TF1 answers for each case of each name."""
    with tempfile.TemporaryDirectory() as scratch:
        jobs = []
        for number, (name, case) in enumerate(questions):
            path, code = Path(scratch, f"case_{number}.py"), case.source(name)
            if case.template == "call":
                path.write_text(programs.module_of_calls([code])[0])
                jobs.append({"kind": "call", "path": str(path), "function": "case_0", "code": code})
            else:
                path.write_text(programs.script(case.template, code, saves=True))
                jobs.append({"kind": "program", "path": str(path)})
        return observe(python, jobs)


def _aliases(python: str, own: list[str]) -> dict[str, list[str]]:
    handled = handled_names()
    for old, new in MOVED_NAMESPACES.items():
        handled |= {old + name.removeprefix(new) for name in handled if name.startswith(new)}
    names = sorted(handled | {*own})
    homes = dict(
        zip(names, observe(python, [{"kind": "home", "name": x} for x in names]), strict=True)
    )
    unspecified = [x for x in names if x not in own and not homes[x].startswith("raises")]
    first = {homes[name]: name for name in reversed(own)}
    return {name: [name, *(x for x in unspecified if first.get(homes[x]) == name)] for name in own}


def _shortened(name: str, case: Case) -> dict[str, Case]:
    """The case without each of its optional arguments."""
    code, defaults = Code(case.code, signature_of(name)), signature_of(name).defaults
    optional = (key for key in code.arguments if defaults.get(key) is not None)
    usable = not {*case.marks} & {*"~?+"}
    return {key: Case(case.template, str(code.without(key))) for key in optional if usable}


def record(python: str, wanted: dict[str, list[specs.Spec]]) -> tuple[dict[str, Group], list[str]]:
    """With a complaint about each case that TF1 should have accepted and did not."""
    cases = {name: cases_of(name, own) for name, own in wanted.items()}
    asked = {
        (name, Case(each.template, each.code))
        for name, own in cases.items()
        for case in own
        for each in (case, *_shortened(name, case).values())
        if "?" not in case.marks
    }
    questions = sorted(asked, key=repr)
    answers = dict(zip(questions, ask(python, questions), strict=True))
    groups, complaints = {}, []
    for name, own in cases.items():
        group = groups[name] = Group([name], stamp_of(name, wanted[name]))
        for case in own:
            answer = answers.get((name, Case(case.template, case.code)), UNASKED)
            if answer.startswith("raises") != ("!" in case.marks):
                if "~" not in case.marks:
                    complaints.append(f"{case.source(name)}: {answer}")
                    group.stamp = "failed"
                continue
            answer = "raises" if "!" in case.marks else answer
            group.answers[Case(case.template, case.code, case.marks.replace("~", ""))] = answer
            shortened = _shortened(name, case).items()
            group.telling |= {key for key, x in shortened if not agree(answers[name, x], answer)}
    return groups, complaints


def given_in(name: str, case: Case) -> set[str]:
    return set(Code(case.code, signature_of(name)).arguments)


def uncompared(groups: dict[str, Group]) -> Iterator[tuple[str, str]]:
    """Each name that has no case, with "*", and each other with the parameters that none gives."""
    given = {}
    for first, group in groups.items():
        own = {x for case in group.answers if "+" not in case.marks for x in given_in(first, case)}
        given |= dict.fromkeys(group.names, own)
    for name in sorted(handled_names()):
        if name not in given:
            yield name, "*"
        elif missing := [
            x for x in signature_of(name).defaults if x not in given[name] | {"_sentinel"}
        ]:
            yield name, " ".join(missing)


def uncompared_table(groups: dict[str, Group]) -> str:
    header = (
        "# Derived by tests/api_table/record.py: what was never compared with TensorFlow 1.15.\n"
        "# Columns: TF1 name, its parameters that were not, or * for the name itself\n"
    )
    return header + "".join(f"{name}\t{missing}\n" for name, missing in uncompared(groups))


def main(python: str) -> None:
    wanted, groups = specs.read(), read() if FILE.exists() else {}
    stale = {
        name: own
        for name, own in wanted.items()
        if name not in groups or groups[name].stamp != stamp_of(name, own)
    }
    fresh, complaints = record(python, stale)
    groups |= fresh
    for name, names in _aliases(python, list(wanted)).items():
        groups[name].names = names
    groups = {name: groups[name] for name in wanted}
    write(list(groups.values()))
    UNCOMPARED.write_text(uncompared_table(groups))
    sys.exit("\n".join(complaints) or None)


if __name__ == "__main__":
    main(*sys.argv[1:])
