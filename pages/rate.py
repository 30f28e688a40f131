"""Rate skin tone on the Monk scale, blind to all that the study knows of a face."""

import streamlit as st

from pages.widgets import access, address, session, url_widgets
from pages.widgets.rater import rater
from pages.widgets.raters import raters_button
from trustskin_core.faces.pictures import photos_of
from trustskin_core.rating.unguided import rating_queue
from trustskin_core.study.ratings.cards import viewable
from trustskin_core.study.ratings.store import GUIDED, ratings_of, ratings_table
from trustskin_core.study.tone_choice import LEAST_COVER
from trustskin_core.tables.write import to_csv
from trustskin_core.tone.groups import METHOD_TITLES
from trustskin_core.tone.rules import TONES

GUIDE = """
- Choose the swatch nearest to the **skin itself**, as it would look in even daylight. Press **1**
  to **9**, or **0** for 10.
- Look at the cheeks and the forehead. Allow for the light: use the rest of the photo, and pass over
  shadow, shine and make-up.
- Rate the tone, and not where someone may come from: ignore features, hair and dress.
- Where corners mark a face, rate that one. Several photos together are of one person.
- If the light or a grey photo leaves you guessing, press **X**. **Backspace** takes a rating back.
- Turn off night mode, keep the screen's brightness as it is, and do not confer.
- **Your ratings** lists what you have rated, and lets you change or withdraw any of it.
- Stop whenever you like. Each rating is saved at once, and you go on where you stopped.
"""

result = session.audit()
study = result.cohort.study.for_expression
every = [(method, group) for method in METHOD_TITLES for group in reversed(TONES)]
# By number, since the address must not tell a rater what was measured.
queues = {GUIDED: "Guided", 0: "Everyone, at random"} | {
    number: f"Only {group} by {METHOD_TITLES[method]}"
    for number, (method, group) in enumerate(every, 1)
    if result.groups.methods[method].sizes[group]
}
# The guided queue has little to ask where nearly every face was rated without it.
outside = ratings_of(study).outside[viewable(study, result.split)]
usual = 0 if outside.sum() >= LEAST_COVER * len(outside) else GUIDED

with st.container(horizontal=True, vertical_alignment="center", gap="small"):
    st.subheader("Which swatch is nearest to the skin?", anchor=False, width="stretch")
    st.popover("How to rate").markdown(GUIDE)
    # Out of sight, since a sample's name tells the rater what was measured.
    with st.popover("Queue"):
        number = url_widgets.select("queue", "Faces", queues, usual, width=320)
        st.caption(
            "The guided queue learns from the ratings, and asks mostly about the faces in doubt. "
            "A sample of one group shows only how many of that group are rated so, and stays out "
            "of the audit. To keep raters blind, choose it for them and send them the link."
        )
    if access.is_private():
        raters_button(study)
    # Nothing here leads to the gap, since a rater who saw it could stop on a lucky one.
    with st.popover("Results"):
        tab = {"tab": "compared-with-others", "against-ratings": True}
        address.link("skin_tone", "Agreement, and each group's ratings", icon=None, **tab)
        st.download_button(
            "Download ratings as CSV",
            lambda: to_csv(ratings_table(study)),
            "ratings.csv",
            "text/csv",
            on_click="ignore",
        )

if study.manifest.settings is None:
    st.info(
        "This study came from a table, so it has no faces to show. Add ratings from elsewhere on "
        "Data, in the columns image or subject, monk and rater."
    )
elif not access.may_mark():
    st.info(access.NO_RATING_NOTE)
elif session.faces_hidden():
    st.info("Faces are hidden. Switch that off in the sidebar to rate them.")
else:
    unguided = None
    if number != GUIDED:
        unguided = rating_queue(result, every[number - 1] if number else None)
    if ratings_of(study).for_groups.is_fitzpatrick:
        st.info(
            "This study's Fitzpatrick types make its rated groups. Your Monk ratings take their "
            "place once as many faces have one."
        )
    rater(result, unguided)
    moved = "The photos are no longer where they were, so these are thumbnails. "
    st.caption(
        "Judge the skin itself, and allow for the light. "
        + (moved if photos_of(study) is None else "")
        + "The swatches are the Monk Skin Tone Scale (Ellis Monk, 2019; CC BY 4.0)."
    )
