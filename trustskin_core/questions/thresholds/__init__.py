"""Does the gap hang on where the thresholds stand?"""
