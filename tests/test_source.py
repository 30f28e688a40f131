"""What holds for the source as a whole."""

import doctest
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import grimp
import pytest

ROOT = Path(__file__).parents[1]
WITH_EXAMPLES = [
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for file in sorted((ROOT / "trustskin_core").rglob("*.py"))
    if ">>> " in file.read_text("utf-8")
]


def test_no_modules_import_each_other_even_inside_a_function():
    graph = grimp.build_graph("trustskin_core", "pages.widgets", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert "trustskin_core.output.sections" in imports["pages.widgets.results"]
    TopologicalSorter(imports).prepare()


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_in_docstrings_run(module):
    failed, tried = doctest.testmod(import_module(module), optionflags=doctest.NORMALIZE_WHITESPACE)
    assert tried and not failed
