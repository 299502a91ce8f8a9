import re
from pathlib import Path

import pytest

import massforge as mf

ROOT = Path(__file__).parents[3]


def blocks(page: str, language: str) -> list[str]:
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="session")
def grove() -> mf.Rules:
    return mf.Rules.from_toml(blocks("balance.md", "toml")[0])
