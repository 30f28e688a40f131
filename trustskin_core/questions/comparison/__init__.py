"""Does the gap differ between models?"""
