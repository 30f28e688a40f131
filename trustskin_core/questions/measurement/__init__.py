"""Can the groups be trusted?"""
