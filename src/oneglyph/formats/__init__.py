"""Boxes, PAGE XML and overlays: in and out, once for the command line and the browser."""
