"""Write docs/rules.md from the rules themselves.

python scripts/write_rule_pages.py
"""

from pathlib import Path

from tfmigrate_rl.codemods import RULES, leftovers

PAGE = Path(__file__).resolve().parent.parent / "docs" / "rules.md"
INTRODUCTION = """\
# Rules

A finding has a rule's code and, in brackets, `fixable` or the name of a refusal. Codes and names
are stable. `scripts/write_rule_pages.py` writes this page from the rules' source.
"""


def page() -> str:
    parts = [INTRODUCTION]
    for rule in sorted((*RULES, leftovers.RULE), key=lambda rule: rule.code):
        parts += [f"## {rule.code} {rule.name}\n", rule.description]
        if rule.refusals:
            rows = (f"| `{each.name}` | {each.why} | {each.remedy} |\n" for each in rule.refusals)
            parts.append("| Refusal | Why | What to do |\n|---|---|---|\n" + "".join(rows))
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
