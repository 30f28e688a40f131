"""A LaTeX table says when pdfLaTeX cannot set it."""

import pytest

from trustskin_core.output.table import Table
from trustskin_core.output.table_files import as_latex


@pytest.mark.parametrize(
    ("name", "needed"), [("高兴", True), ("грусть", True), ("😢", True), ("colère, ΔE 2°", False)]
)
def test_a_script_that_pdflatex_lacks_names_the_engine(name, needed):
    latex = as_latex(Table("t", "Title", ["Class", "Gap"], [[name, -0.5]]))
    assert ("% Needs XeLaTeX or LuaLaTeX" in latex) == needed
