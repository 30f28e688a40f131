"""A seeded renderer of faces whose skin colour is known. See data/README.md."""

from data.renderer.expression import LABELS
from data.renderer.plan import SETS, plan_set
from data.renderer.sets import render_set

__all__ = ["LABELS", "SETS", "plan_set", "render_set"]
