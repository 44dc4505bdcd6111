"""Problems, each with its exact solution."""
