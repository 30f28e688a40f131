"""Photos of which nothing is known."""

import pandas as pd

from trustskin_core.datasets.layouts.layout import Contents, Layout


def read(contents: Contents) -> Layout:
    photos = pd.Index(contents.listing.photos, dtype=str)
    return Layout("photos with no labels", pd.DataFrame(index=photos))
