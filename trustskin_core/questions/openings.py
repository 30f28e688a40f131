"""What the sentence that opens a section must say about its groups."""


def opening(sentence: str, *, of_photos: bool) -> str:
    return f"{sentence} These groups describe the photos, not the skin." if of_photos else sentence
