"""Scale matrices to doubly stochastic ones, and match rows to columns."""
