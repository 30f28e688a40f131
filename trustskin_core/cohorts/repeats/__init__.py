"""Repeated people and video frames among the faces that have no subject."""
