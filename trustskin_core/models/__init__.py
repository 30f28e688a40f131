"""Expression models: training, prediction and explanation."""
