"""Running expression models: prediction, explanation and probes."""
