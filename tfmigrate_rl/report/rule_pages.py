"""The rules' documentation as Markdown, made from the rules themselves."""

from collections.abc import Iterable

from tfmigrate_rl.engine.ignoring import TIED_TO_IGNORED
from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.rule import Rule
from tfmigrate_rl.settings.codes import ALL_CODES, ALL_RULES
from tfmigrate_rl.settings.pyproject import ConfigError, hint

OF_ANY_RULE = (TIED_TO_IGNORED,)


def headline(rule: Rule) -> str:
    return " ".join(rule.description.partition("\n\n")[0].split())


def prose(rule: Rule) -> str:
    """What its page says before the example."""
    return " ".join(rule.description.partition("```")[0].split())


def section(rule: Rule) -> str:
    parts = [f"## {rule.code} {rule.name}\n", rule.description]
    return "\n".join([*parts, table(rule.refusals)] if rule.refusals else parts)


def table(refusals: Iterable[Refusal]) -> str:
    rows = (f"| `{each.name}` | {each.why} | {each.remedy} |\n" for each in refusals)
    return "| Refusal | Why | What to do |\n|---|---|---|\n" + "".join(rows)


def index() -> str:
    return "".join(f"- {rule.code} `{rule.name}`: {headline(rule)}\n" for rule in ALL_RULES)


def topics() -> list[str]:
    names = {rule.name for rule in ALL_RULES} | {refusal.name for refusal in _refusals()}
    return [*sorted(ALL_CODES), *sorted(names)]


def explanation(topic: str) -> str:
    """For a rule's code or name, or a refusal's name."""
    word = topic.strip("[] ").lower()
    pages = [section(rule) for rule in ALL_RULES if word in (rule.code.lower(), rule.name)]
    pages += [
        f"## {refusal.name} (from {', '.join(codes)})\n\n{refusal.why}\n\n{refusal.remedy}\n"
        for refusal, codes in _refusals().items()
        if refusal.name == word
    ]
    if not pages:
        advice = hint(word.upper() if word.startswith("tfm") else word, topics())
        raise ConfigError(f"{topic} is neither a rule nor a refusal ({advice})")
    return "\n".join(pages)


def _refusals() -> dict[Refusal, list[str]]:
    found = {refusal: ["any rule"] for refusal in OF_ANY_RULE}
    for rule in ALL_RULES:
        for refusal in rule.refusals:
            found.setdefault(refusal, []).append(rule.code)
    return found
