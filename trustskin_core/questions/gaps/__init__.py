"""Is there a gap between the groups?"""
