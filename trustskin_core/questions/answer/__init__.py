"""The one answer of an audit, and the verdicts and warnings that stand beside it."""
