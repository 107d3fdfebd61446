"""Labelled examples, their SQLite file, and classification."""
