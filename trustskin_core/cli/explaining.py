"""The commands that put numbers on explanations."""

COMMANDS: dict = {}
