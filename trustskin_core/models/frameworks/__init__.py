"""One file for each framework. Each imports its library, so import it only for such a model."""
