import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_readme_shows_the_demos_real_report(cli):
    excerpt = re.search(r"```text\n(.*?)```", PAGES[0].read_text(), re.DOTALL)[1]
    report = cli("demo").out
    assert [part for part in excerpt.split("\n…\n") if part not in report] == []


def test_the_page_on_spend_shows_the_demos_real_report(cli):
    page = (ROOT / "docs/spend.md").read_text()
    shown = re.search(r"--by cause\n(.*?)```", page, re.DOTALL)[1]
    assert shown in cli("spend", ROOT / "examples/demo/logs", "--by", "cause").out


def test_the_guide_to_changes_shows_real_savings(cli):
    guide = (ROOT / "docs/changing.md").read_text()
    runs = re.findall(r"```console\n\$ ctxaudit (.*?)\n(.*?)```", guide, re.DOTALL)
    assert runs
    for command, shown in runs:
        name, logs, *options = command.split()
        assert cli(name, ROOT / logs, *options).out.startswith(shown)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
