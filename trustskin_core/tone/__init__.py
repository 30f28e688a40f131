"""Colour maths, the rules, and the groups that follow from the two."""
