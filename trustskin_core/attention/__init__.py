"""Numbers on explanations, by group: attention, faithfulness and the skin-colour probe."""
