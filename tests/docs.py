"""Takes examples out of the manual, so that tests run the very text that users read."""

import re

from tests.support import ROOT


def code_blocks(page, language):
    text = (ROOT / "docs" / page).read_text("utf-8")
    blocks = re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
    assert blocks, f"{page} has no {language} example"
    return blocks


def save_examples(page, folder):
    """Saves each Python block whose first line is a comment that names its file."""
    for block in code_blocks(page, "python"):
        if named := re.match(r"# (\w+\.py)\n", block):
            (folder / named[1]).write_text(block, "utf-8")
