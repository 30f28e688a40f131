"""Each question is computed into a frozen result, and then described."""
