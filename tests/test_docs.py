import re
import runpy

from tests.projects import REPOSITORY


def test_the_rules_page_is_what_the_rules_say():
    script = runpy.run_path(str(REPOSITORY / "scripts" / "write_rule_pages.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"]()


def test_every_relative_link_leads_to_a_file():
    links = [
        page.parent / target
        for page in (REPOSITORY / "README.md", *(REPOSITORY / "docs").glob("*.md"))
        for target in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text(encoding="utf-8"))
    ]
    assert links and [path for path in links if not path.exists()] == []
