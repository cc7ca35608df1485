"""Build the index of the search dialog."""
