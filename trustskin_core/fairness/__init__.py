"""From groups to fairness. Every figure comes from the count cube."""
