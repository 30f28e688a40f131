"""The study: all that is slow to compute, kept in a folder. See docs/study-format.md."""
