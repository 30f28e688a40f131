"""Which ways of training narrow the gap?"""
