"""The talk and the tuning view as one HTML file, which needs no server and no network."""

import gzip
from functools import partial
from typing import Any

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.output.markup import data_address, picture, templates
from trustskin_core.output.sections import Faces, View
from trustskin_core.questions.answer.members import swatches
from trustskin_core.questions.answer.warnings import serious_warnings
from trustskin_core.questions.explanations.overlay import on_outline
from trustskin_core.report import tuner
from trustskin_core.report.primer import primer_html
from trustskin_core.report.talk import Live, slides_of, source_line
from trustskin_core.study.study import Study

MOST_PICTURES = 400


def talk_html(result: CohortAudit, *, faces: bool = False) -> str:
    """Without `faces` it holds colours, labels and predictions, and coarse maps on an outline."""
    view = View()
    return (
        templates()
        .get_template("talk.html")
        .render(
            study=result.cohort.study,
            about=result.about,
            source=source_line(result, view),
            slides=[(slide, slide.items(result, view)) for slide in slides_of(result).values()],
            everything=Live(tuner.PARTS),
            warnings=serious_warnings(result, view),
            choices=tuner.choices(result),
            tiles=partial(_tiles, result.cohort.study, portraits=faces),
            primer=primer_html(),
            picture=partial(picture, height=390),
            faces=faces,
            data=_data(result, faces),
            script=tuner.script(),
            style=tuner.style(),
        )
    )


def _data(result: CohortAudit, faces: bool) -> dict[str, Any]:
    data, tuned = tuner.tuner_data(result), tuner.tuned_faces(result)
    if result.exploratory:
        data["tested"].append(tuner.tested(result.untuned))
    places = tuned.spread(MOST_PICTURES)

    def pictures(real: bool) -> dict[str, str]:
        jpegs = tuned.pictures(places, faces=real)
        return {str(at): data_address(jpeg) for at, jpeg in zip(places, jpegs, strict=True)}

    packed = data_address(gzip.compress(tuned.packed[0], 6, mtime=0), "application/gzip")
    return data | {
        "faces": packed,
        "zipped": True,
        "outlines": pictures(False),
        "portraits": pictures(True) if faces else None,
    }


def _tiles(study: Study, shown: Faces, *, portraits: bool) -> list[tuple[str, str | None]]:
    """Each face's outline, and its portrait if that is wanted."""
    rows = np.array(shown.rows)
    jpegs = study.thumbnails(rows) if portraits else [None] * len(rows)
    return [
        (data_address(on_outline(colour, None)), data_address(jpeg) if jpeg else None)
        for colour, jpeg in zip(swatches(study, rows), jpegs, strict=True)
    ]
