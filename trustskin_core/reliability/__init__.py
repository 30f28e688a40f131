"""How far the measuring can be trusted: its errors, its exclusions, and changed light."""
