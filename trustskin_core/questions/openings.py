"""What the sentence that opens a section must say about its groups."""

from trustskin_core.tone.groups import RATED_TITLE


def by_grouping(title: str) -> str:
    """A grouping's title within a sentence. A user's own names keep their capitals.

    >>> by_grouping("Rated tone (exploratory)"), by_grouping("ITA")
    ('by rated tone (exploratory)', 'by ITA')
    """
    ours = title.startswith((RATED_TITLE, "Simulated ratings"))
    return f"by {title[0].lower()}{title[1:]}" if ours else f"by {title}"


def opening(sentence: str, *, of_photos: bool) -> str:
    return f"{sentence} These groups describe the photos, not the skin." if of_photos else sentence
