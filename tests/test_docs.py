"""Every code block in the README and docs/ runs, and so does every notebook."""

import os
import re
import runpy
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import wsn_gym

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def run_shell(script):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    dry = (
        f'make() {{ command make --dry-run -C "{ROOT}" "$@"; }}\n'  # or this test would run itself
    )
    shell = subprocess.Popen(
        ["bash", "-ec", dry + script], env=os.environ | {"PATH": path}, start_new_session=True
    )
    try:
        assert shell.wait(300) == 0
    finally:
        with suppress(ProcessLookupError):  # what the block left in the background
            os.killpg(shell.pid, signal.SIGKILL)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "(?:python|bash)")], ids=lambda p: p.name
)
def test_code_blocks_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "docs"}
    for code in blocks(page, "python"):
        exec(code, names)
    for script in blocks(page, "bash"):
        run_shell(script)
    if page.name == "README.md":
        tuned = wsn_gym.evaluate("WSNCluster-v0", ["leach-tuned"]).score.mean()
        assert names["table"].groupby("policy").score.mean()["mine"] > 1.3 * tuned


@every_page
def test_generated_tables_are_current_and_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    assert runpy.run_path(str(ROOT / "docs/generate.py"))["regenerate"](text) == text
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), target


@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda p: p.stem)
def test_notebooks_run_and_are_stored_with_their_plots(path, tmp_path):
    notebook = nbformat.read(path, 4)
    assert "image/png" in str([cell.get("outputs") for cell in notebook.cells])
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
