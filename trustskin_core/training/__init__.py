"""Training expression models, and comparing ways to make them fairer."""
