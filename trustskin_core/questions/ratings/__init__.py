"""People's ratings of skin tone: whom to ask about, how raters agree, and what they show."""
