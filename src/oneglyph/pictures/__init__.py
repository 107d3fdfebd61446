"""Decoding and preparation, used alike by training and recognition."""
