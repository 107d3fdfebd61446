"""Fit the page reader's judges on made-up documents."""
