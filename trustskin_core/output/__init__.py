"""Sections of sentences, tables and plots, and their terminal, HTML, LaTeX and static forms."""
