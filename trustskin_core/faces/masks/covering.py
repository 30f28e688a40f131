"""Whether cloth or a hand lies over a face, and which skin still shows.

The bridge of the nose says what the skin looks like, since face masks, scarves, veils and hats all
leave it bare. Every limit is relative to it. It is not measured itself, because the brows often
shade it.
"""

import cv2
import numpy as np

from trustskin_core.faces.face import Portrait
from trustskin_core.faces.masks.patches import Patches, find_patches
from trustskin_core.faces.masks.zones import BRIGHTNESS, REDNESS, FaceColours, Zone, distance
from trustskin_core.faces.pixels import median, pick, ranked

BRIDGE = Zone(-0.14, 0.14, -0.28, 0.05, raised=0.3)
FOREHEAD = Zone(-0.6, 0.6, -0.75, -0.45, raised=0.2)
EYES = Zone(-0.75, 0.75, -0.12, 0.08)
NOSE = Zone(-0.15, 0.15, 0.1, 0.6, raised=0.7)
NOSE_AND_CHEEKS = Zone(-0.6, 0.6, 0.45, 0.68, raised=0.4)
NOSE_AND_MOUTH = Zone(-0.4, 0.4, 0.55, 1.2)
LIPS = Zone(-0.3, 0.3, 0.8, 1.25)
LOWER_FACE = Zone(-0.55, 0.55, 0.55, 1.45)
# These three lie on the viewer's right, and are mirrored for the left.
TEMPLE = Zone(0.1, 0.8, -0.75, 0.05)
JAW = Zone(0.5, 0.75, 0.8, 1.25)
NOSE_TO_JAW = Zone(0, 0.7, 0.45, 1.3)

# The score from which the lower face counts as hidden. A face that is only a box needs more, since
# its zones are only guessed, and can slip onto a beard.
HIDDEN, HIDDEN_IN_A_BOX = 5.1, 8
# Plain cloth scores about -6 as a mouth, and most mouths score above 0.
FAINTEST_MOUTH = -3
# The next limits are in the units of `FaceColours`, where a stop of light is about 0.1.
# A hand is this much lighter than the rest of the face, and has an edge this high.
LIGHTER, EDGE = 0.08, 0.1
# No skin is further than this from the bridge's colour.
FARTHEST = 0.25
# What is this much darker than the bridge is hair, a hat or their shadow.
DARKER = 0.1
# A bridge that is less red than this is itself hidden, as by sunglasses.
LEAST_REDNESS = 0.02
# Skin of any tone is redder than this in all but blue light.
USUAL_REDNESS = 0.1
# A cheek's pixel must be nearer to the bridge's colour than to the covering's. The forehead is
# seldom covered too, so its pixels may be this many times as far.
FOREHEAD_LEEWAY = 3
# About a tenth of the cheeks and forehead.
FEWEST_VISIBLE_PIXELS = 120


def visible_skin(portrait: Portrait) -> np.ndarray | None:
    """The cheeks and forehead that show on a covered face, or None if the face is bare.

    No pixel is marked where too few show to be trusted.
    """
    colours, patches = FaceColours(portrait), find_patches(portrait)
    skin = median(colours.within(BRIDGE))
    if lower_face_is_hidden(colours):
        visible = _above_covering(portrait, colours, skin)
    elif (cheek := _hidden_cheek(colours, patches, skin)) is not None:
        visible = patches.skin & ~cheek
    else:
        return None
    enough = visible.sum() >= FEWEST_VISIBLE_PIXELS
    if (not enough or skin[REDNESS] < USUAL_REDNESS) and _mouth_amid_skin(colours):
        return None  # it is the bridge that is hidden or shaded, as by a cap
    return visible if enough else np.zeros_like(visible)


def lower_face_is_hidden(colours: FaceColours) -> bool:
    """Cloth is unlike the bridge, is mostly less red than skin, and shows no mouth.

    No one sign is enough, since shade, beards, blur and glasses each give one. The weights are a
    logistic regression's, in which a mistake on a dark bare face cost the most.
    """
    bridge = colours.within(BRIDGE)
    skin, lower = median(bridge), median(colours.within(LOWER_FACE))
    # A low quantile, so that a beard or one shaded cheek does not count.
    unlike = min(ranked(distance(colours.within(NOSE_AND_CHEEKS), skin), 0.25), 0.4)
    less_red = min(max(skin[REDNESS] - lower[REDNESS], -0.1), 0.3)
    # Frames or hair across the bridge make it a poor guide to the skin.
    uneven = median(distance(bridge, skin))
    score = 35 * unlike + 26 * less_red - 48 * uneven - _mouth_score(colours)
    return bool(score > (HIDDEN if colours.face.turn else HIDDEN_IN_A_BOX))


def _mouth_score(colours: FaceColours) -> float:
    """How clearly a mouth shows, by its detail beside the eyes' and by the redness of its lips."""
    detail = np.log(colours.contrast(NOSE_AND_MOUTH) / colours.contrast(EYES))
    reddest_row = colours.grid(LIPS)[..., REDNESS].mean(axis=1).max()
    lips = min(reddest_row - median(colours.within(LOWER_FACE)[:, REDNESS]), 0.08)
    return float(3.3 * detail + 43 * lips)


def _mouth_amid_skin(colours: FaceColours) -> bool:
    redness = median(colours.within(LOWER_FACE)[:, REDNESS])
    return bool(redness > USUAL_REDNESS) and _mouth_score(colours) > FAINTEST_MOUTH


def _above_covering(portrait: Portrait, colours: FaceColours, skin: np.ndarray) -> np.ndarray:
    """The pixels that look like the bridge, and not like any part of the covering's pattern."""
    patches = find_patches(portrait)
    forehead = patches.forehead | (colours.area(FOREHEAD) & portrait.covered)
    area, visible = patches.skin | forehead, np.zeros_like(forehead)
    if skin[REDNESS] < LEAST_REDNESS:
        return visible
    seen, covering = pick(colours.image, area), colours.within(LOWER_FACE)[::3]
    from_covering = distance(seen[:, None], covering).min(axis=1)
    from_covering[forehead[area]] *= FOREHEAD_LEEWAY
    alike = distance(seen, skin) < np.minimum(from_covering, FARTHEST)
    visible[area] = alike & (seen[:, BRIGHTNESS] > skin[BRIGHTNESS] - DARKER)
    # The pixels beside the covering are blends of it and skin.
    blends = cv2.dilate((area & ~visible).astype(np.uint8), np.ones((3, 3), np.uint8))
    return visible & ~blends.astype(bool)


def _hidden_cheek(colours: FaceColours, patches: Patches, skin: np.ndarray) -> np.ndarray | None:
    """The cheek that lies under something lighter, such as a palm.

    The landmarks mask drops what is darker, but would take this for the face's lit side. Side
    light also reaches the nose and the temple, and has no sharp edge that runs down to the chin.
    """
    for side, patch in ((-1, patches.left_cheek), (1, patches.right_cheek)):
        cheek = colours.image[..., BRIGHTNESS][patch]
        if not len(cheek) or median(cheek) < skin[BRIGHTNESS] + LIGHTER:
            continue
        jaw, temple, nose, rows = (
            colours.grid(zone.on(side))[..., BRIGHTNESS]
            for zone in (JAW, TEMPLE, NOSE, NOSE_TO_JAW)
        )
        level = min(float(median(cheek)), ranked(jaw.ravel(), 0.5))
        rest = max(skin[BRIGHTNESS], ranked(temple.ravel(), 0.75), ranked(nose.ravel(), 0.5))
        steps = (rows[:, 2:] - rows[:, :-2]).max(axis=1)
        # Under a cap, the sun can light one cheek and nothing else.
        capped = median(colours.within(FOREHEAD)[:, BRIGHTNESS]) < skin[BRIGHTNESS] - DARKER / 2
        if level > rest + LIGHTER and ranked(steps, 0.25) > EDGE and not capped:
            return patch
    return None
