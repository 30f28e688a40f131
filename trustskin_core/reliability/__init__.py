"""How far the measuring can be trusted: against reference tones, and under changed light."""
