"""Tables as CSV, LaTeX and HTML, and figures as SVG and PNG."""

import csv
import io
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from tests.fairness.faces import audited, counted_faces
from trustskin_core.output.dots import dots
from trustskin_core.output.markup import table_html
from trustskin_core.output.static import render, render_all
from trustskin_core.output.table import Estimate, PValue, Table, percent, points
from trustskin_core.output.table_files import as_csv, as_latex
from trustskin_core.questions.gaps.figures import method_counts, method_figures
from trustskin_core.questions.gaps.plots import metric_heatmap
from trustskin_core.questions.gaps.tables import class_table


def read(table):
    return list(csv.reader(io.StringIO(as_csv(table))))


def test_csv_keeps_every_digit_and_leaves_undefined_cells_empty():
    rows = [
        ["a", 1200, Estimate(1 / 3, (-0.25, 0.5), 7), PValue(1 / 1001)],
        ["b", None, Estimate(None, n=0), PValue(None)],
    ]
    assert read(Table("t", "T", ["Name", "Faces", "Gap", "p"], rows)) == [
        ["Name", "Faces", "Gap", "Gap low", "Gap high", "Gap n", "p"],
        ["a", "1200", repr(1 / 3), "-0.25", "0.5", "7", repr(1 / 1001)],
        ["b", "", "", "", "", "0", ""],
    ]


def test_csv_text_cannot_become_a_formula_or_another_cell():
    table = Table("t", "T", ["=A1", "n", "n"], [['+1, "x"\ny', -2, 3]])
    assert read(table) == [["'=A1", "n", "n"], ['\'+1, "x"\ny', "-2", "3"]]


def test_latex_escapes_text_and_sets_minus_signs():
    rows = [[r"[a] & b_1 \input{x} #$~^<", Estimate(-0.1, (-0.2, 0.05), signed=True)]]
    latex = as_latex(Table("t", "95% of H*", ["Name", "Change"], rows))
    assert r"\caption{95\% of H{*}.}" in latex
    assert (
        r"{[}a{]} \& b\_1 \textbackslash{}input\{x\} \#\$\textasciitilde{}\textasciicircum{}"
        r"\textless{} & "
    ) in latex
    assert "$-$0.100" in latex and "$-$0.200 to +0.050" in latex


def test_html_tables_show_markup_as_text():
    html = table_html(Table("t", "<i>", ["<u>"], [["<script>"]], "<img>"))
    assert not any(tag in html for tag in ("<i>", "<u>", "<script>", "<img>"))
    assert "&lt;script&gt;" in html


FACES = counted_faces(
    Light={"$x^2$ <b>$x^2$ <b": 9, "sad>sad": 6, "sad>happy": 6},
    Dark={"sad>sad": 1, "sad>happy": 3},
)


def test_a_cell_has_its_n_and_a_class_that_a_group_lacks_has_no_value():
    result = audited(FACES, draws=39)
    methods = [method_figures(result, name) for name in ("ita", "hl")]
    header, *rows = read(class_table(methods, "recall"))
    cells = {row[0]: dict(zip(header, row, strict=True)) for row in rows}
    sad, other = cells["sad"], cells["$x^2$ <b"]
    assert [sad[f"H*-L* {key}"] for key in ("Light", "Light n", "Dark", "Dark n")] == [
        *("0.5", "12", "0.25", "4")
    ]
    assert (other["ITA Light"], other["ITA Dark"], other["ITA Dark n"]) == ("1.0", "", "0")


def test_a_saved_figure_shows_the_values_and_labels_as_they_are():
    svg, png, _ = render(metric_heatmap(method_counts(audited(FACES), "hl"), "recall"))
    texts = {each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")}
    assert {"$x^2$ <b", "50%  (n = 12)", "25%  (n = 4)"} <= texts
    assert not any(str(text).startswith("Recall by") for text in texts)
    assert Image.open(io.BytesIO(png)).width > 1000


def test_saved_dots_have_axes_in_percent_and_in_points():
    def texts(cell):
        (svg,) = render(dots({"Dark": cell}, ["#7a4fc9"], "", "", "Axis"), ["svg"])
        found = [each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")]
        return [each for each in found if each not in ("Dark", "Axis")]

    assert texts(percent(0.81, (0.8, 0.82))) == ["75%", "80%", "85%", "90%", "81.0%"]
    change = points(-0.139, (-0.3, 0.1), signed=True)
    assert texts(change) == ["−30", "−20", "−10", "0", "10", "−13.9 pts"]


def test_workers_draw_the_same_files_with_letters_that_the_small_fonts_lack(monkeypatch):
    figure = dots({"Тёмная": Estimate(0.5, (0.4, 0.6))}, ["#7a4fc9"], "", "", "Axis")
    figure.data[0].x = np.array([0.4, 0.6])
    (here,) = render_all([(figure, False)])
    monkeypatch.setattr("trustskin_core.output.static._FIGURES_FOR_WORKERS", 1)
    assert render_all([(figure, False)] * 2) == [here, here]
    svg, png, _ = here
    assert "Тёмная" in svg.decode() and b"TrustSkin" not in svg
    whole_fonts = render(figure, ["png"])[0]
    ours, theirs = (np.asarray(Image.open(io.BytesIO(each)), float) for each in (png, whole_fonts))
    assert np.abs(ours - theirs).mean() < 0.1
