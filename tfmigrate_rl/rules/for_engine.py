"""All that the engine knows of particular rules.

Besides this, it imports only `RULES`, `rule.py` and the refusals in `leftovers.py`.
"""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from pathlib import Path

from tfmigrate_rl.analysis.project import Project
from tfmigrate_rl.model.contract_faults import ModelClass
from tfmigrate_rl.rules import (
    before_1_0,
    fallback,
    indirect_names,
    keras,
    numpy_2,
    plain,
    python_2,
    sessions,
    sharing,
    shorthands,
    spellings,
    tflearn,
    to_dos,
    version_checks,
)
from tfmigrate_rl.rules.fallback.gaps import gaps as fallback_gaps
from tfmigrate_rl.rules.fallback.homes import home
from tfmigrate_rl.rules.fallback.programs import GraphPrograms
from tfmigrate_rl.rules.fallback.restoring import restored as before_fallback
from tfmigrate_rl.rules.fallback.switch import without_stray_marks
from tfmigrate_rl.rules.plain.rewriting import programs
from tfmigrate_rl.rules.rllib import imports as rllib_imports
from tfmigrate_rl.rules.rllib.batches import training_scripts
from tfmigrate_rl.rules.rllib.contract import model_classes
from tfmigrate_rl.rules.rule import Rule
from tfmigrate_rl.rules.sessions import borrowed
from tfmigrate_rl.rules.to_dos.cuts import Cut
from tfmigrate_rl.rules.to_dos.cuts import choices as cut_choices
from tfmigrate_rl.rules.to_dos.writing import rule_for as to_do_rule
from tfmigrate_rl.runtime import bundle

__all__ = [
    "Cut",
    "GraphPrograms",
    "before_fallback",
    "cut_choices",
    "fallback_gaps",
    "rllib_models",
    "to_do_rule",
    "without_stray_marks",
]

PORTING = python_2.RULE
WRITING_TF1 = (
    PORTING,
    version_checks.RULE,
    indirect_names.RULE,
    tflearn.RULE,
    before_1_0.RULE,
    shorthands.RULE,
)
"""Their output is still TF1's, so a program that keeps its graph can have it too."""
RENAMING = spellings.RULE
RESPELLING = (spellings.RULE, spellings.COMPAT_RULE)
SHARING = sharing.RULE
LIFTING = sessions.RULE
PLAIN = plain.rule(sessions.RULE.code, sharing.RULE.code)
FALLBACK = fallback.RULE
PLAIN_CODES = frozenset(rule.code for rule in (SHARING, borrowed.RULE, LIFTING))
"""Those of the rules whose work the plain form does."""
LISTING_TO_DOS, TO_DO = to_dos.RULE, to_dos.TO_DO
NO_TO_DO_FOR = (
    TO_DO,
    keras.refusals.KERAS_STAYS,
    *python_2.RULE.refusals,
    sessions.refusals.TOO_LONG,
    sessions.refusals.OLD_SUPPORT,
    sessions.refusals.SHARED_STATE,
)
"""Refusals that concern a whole program, so that no code in the place of their line would help."""
sharing_in_graphs = sharing.for_graph_programs
fell_back = fallback.was_applied


def rllib_models(project: Project, root: Path) -> list[ModelClass]:
    """The classes and the scripts that are run against what RLlib needs."""
    return [*model_classes(project, root), *training_scripts(project, root)]


def may_give_to_dos(rule: Rule) -> bool:
    """RLlib's rules decline a model or a config as a whole. Only an import can be cut out."""
    return rule is rllib_imports.RULE or not rule.code.startswith("TFM2")


def plain_programs(project: Project) -> list[frozenset[Path]]:
    """The files of each program that the plain rule would try, in its order."""
    return [frozenset(module.path for module in files) for files in programs(project)]


def needs_table_or_tracing(support_names: Set[str]) -> bool:
    """Whether these names of the added module bring the faithful form's machinery with them."""
    return any(bundle.brings(support_names, each) for each in ("LayerTable", "traced"))


def fallback_rule(shared: Mapping[Path, str]) -> Rule:
    """`shared` has the texts that the sharing rule made of programs that stay in a graph."""
    return fallback.given(shared, spellings.tf2_spelling)


def is_in_compat(name: str) -> bool:
    """Whether this name below `compat.v1` still works on TF2."""
    return not name.startswith("contrib") and home(name, None, has_arg_scopes=False) is not None


@dataclass(frozen=True)
class Effect:
    """What some rules' edits to one file mean for the versions that it runs on."""

    only_respells: bool
    """If so, a new spelling may suit TF1 as well."""
    moves_imports: bool
    needs_eager_mode: bool


def effect_of(codes: Set[str], *, is_tied: bool, falls_back: bool) -> Effect:
    """`codes` are those of the findings that were fixed in the file."""
    codes = codes - {numpy_2.RULE.code, PORTING.code}  # what they write suits both versions
    if not is_tied:
        codes = codes - {sessions.RULE.code}  # it has only mended NumPy's names here
    # The fallback's table works in a graph too.
    eager = (sessions.RULE, borrowed.RULE, *(() if falls_back else (SHARING,)))
    return Effect(
        only_respells=not is_tied and codes <= {x.code for x in (*RESPELLING, fallback.RULE)},
        moves_imports=not codes.isdisjoint((rllib_imports.RULE.code, keras.IMPORTS.code)),
        needs_eager_mode=any(rule.code in codes for rule in eager),
    )
