"""Reviewing a model's mistakes: choosing faces, marking them, and auditing without the marked."""
