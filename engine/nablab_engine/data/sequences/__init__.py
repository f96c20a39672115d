"""Sequences of symbols: generated tasks, the shipped names, and a user's text."""
