"""Metrics, gaps, intervals and tests, on arrays of counts. Nothing here knows of faces."""
