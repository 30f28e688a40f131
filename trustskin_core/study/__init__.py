"""The study: a folder that keeps everything that is slow to compute. See docs/study-format.md."""
