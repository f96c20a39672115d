"""Lessons, the glossary and drills."""
