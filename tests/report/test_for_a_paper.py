"""The report's summary on paper, and its tables and figures in a two-column article."""

import re
import shutil
import subprocess

import pytest

import trustskin_core as ts
from tests.fairness.faces import random_faces

pytestmark = pytest.mark.slow
ARTICLE = r"""\documentclass[twocolumn]{article}
\usepackage[letterpaper, margin=0.62in, columnsep=0.25in]{geometry}
\usepackage{booktabs,graphicx}
\begin{document}
%s
\end{document}
"""


@pytest.fixture(scope="module")
def audit():
    return ts.audit("demo")


def test_the_summary_prints_on_two_pages(audit, page):
    page.set_content(ts.Report(audit).html())
    page.evaluate("document.body.replaceChildren(document.querySelector('#summary'))")
    assert page.inner_text("p").startswith("By skin tone, the model")
    for paper in ("A4", "Letter"):
        assert 1 <= len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) <= 2


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, from TeX Live")
@pytest.mark.parametrize("compact", [False, True])
def test_every_table_and_figure_compiles_and_fits(audit, tmp_path, compact):
    if compact:
        table = random_faces(200).assign(site=["50% & _more_ #1", r"[a] \b {c} ~^$"] * 100)
        audit = ts.audit(ts.Study.from_table(table), by="site", draws=99)
    ts.Report(audit, compact=compact).save(tables=tmp_path, figures=tmp_path)
    files = sorted(tmp_path.glob("*.tex"))
    assert len(files) > 20 and all(r"\label{" in each.read_text("utf-8") for each in files)
    floats = "\n".join(rf"\input{{{each.stem}}}\clearpage" for each in files)
    (tmp_path / "article.tex").write_text(ARTICLE % floats)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "article"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert re.findall(r"Overfull \\hbox.*|.*multiply.defined.*", done.stdout) == []
