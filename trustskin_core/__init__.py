"""Measure skin tone in face photos and audit a facial-expression model across skin tones.

    import trustskin_core as ts

    study = ts.Study.open("my-study")
    ts.audit(study, rules=ts.Rules.load("rules.toml")).to_dict()

Each name is imported on first use, so auditing never loads TensorFlow, MediaPipe or OpenCV.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
