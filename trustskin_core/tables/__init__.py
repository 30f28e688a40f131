"""Users' tables: reading them as they were saved, naming their columns, and joining them."""
