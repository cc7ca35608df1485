"""Random bits as a pure function of a key."""
