"""From a photo to a skin colour: decoding, detectors, skin masks and the measuring run."""
