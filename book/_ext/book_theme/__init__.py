"""Adjust the links, markup and assets of every page."""
