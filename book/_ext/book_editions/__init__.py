"""Build the Chinese edition, and maintain its catalogues."""
