"""People's ratings of skin tone: how a study stores them, and reads them from tables."""
