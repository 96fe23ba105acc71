"""Write docs/rules.md from the rules themselves.

python scripts/write_rule_pages.py
"""

from pathlib import Path

from tfmigrate_rl.report import rule_pages
from tfmigrate_rl.settings.codes import ALL_RULES

PAGE = Path(__file__).resolve().parent.parent / "docs" / "rules.md"
INTRODUCTION = """\
# Rules

A finding has a rule's code and, in brackets, `fixable` or the name of a refusal. Codes and names
are stable. `scripts/write_rule_pages.py` writes this page from the rules' source, and
`tfmigrate-rl explain CODE` prints one entry. Any rule's finding may have this refusal:
"""


def page() -> str:
    general = rule_pages.table(rule_pages.OF_ANY_RULE)
    return "\n".join([INTRODUCTION, general, *map(rule_pages.section, ALL_RULES)])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
