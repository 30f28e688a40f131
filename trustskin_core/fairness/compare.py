"""The released address of `compare`."""

from trustskin_core.report.audit import compare as compare
