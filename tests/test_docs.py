"""The manual: its examples run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *MANUAL]
BLOCK = re.compile(r"^```(\w*)([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def read(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    blocks = BLOCK.findall(read(page))
    return [
        (language, options, code)
        for language, options, code in blocks
        if "title=" in options or (language in ("bash", "python") and "not-run" not in options)
    ]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize("page", [*filter(examples, MANUAL)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, request):
    if any("--dataset" in code for *_, code in examples(page)):
        request.getfixturevalue("data_folder")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    interpreters = {"bash": ["bash", "-ec"], "python": [sys.executable, "-c"]}
    for language, options, code in examples(page):
        if title := re.search(r'title="(.+)"', options):
            (tmp_path / title[1]).write_text(code, encoding="utf-8")
            continue
        done = subprocess.run(
            [*interpreters[language], code],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", BLOCK.sub("", read(page))):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link
