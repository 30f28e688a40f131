"""Where photos and model files come from: folders, data set layouts and downloads."""
