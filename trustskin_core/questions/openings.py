"""What the sentence that opens a section must add about its groups."""


def caution(*, of_photos: bool, estimated: bool = False) -> str:
    """A sentence to append, with the space before it, or nothing."""
    if estimated:
        return " The figures are estimated from a sample of ratings."
    return " These groups describe the photos, not the skin." if of_photos else ""
