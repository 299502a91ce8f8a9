import subprocess
import sys
from pathlib import Path

from conftest import ROOT, blocks

import massforge as mf


def test_the_package_under_test_is_the_installed_one() -> None:
    assert ROOT not in Path(mf.__file__).parents


def test_the_examples_of_the_page_run(tmp_path: Path) -> None:
    examples = blocks("python.md", "python")
    assert examples
    (tmp_path / "grove.toml").write_text(blocks("balance.md", "toml")[0], encoding="utf-8")
    (tmp_path / "page.py").write_text("\n".join(examples), encoding="utf-8")
    subprocess.run([sys.executable, "page.py"], cwd=tmp_path, check=True, timeout=600)
