"""The dashboard's menu."""

# Each page's file name, which is also its URL, and its title.
NAVIGATION = {
    "": {
        "start": "Start",
        "tour": "Tour",
        "tune": "Tune",
        "skin_tone": "Skin tone",
        "fairness": "Fairness",
        "explanations": "Explanations",
        "review": "Review",
    },
    "Check": {
        "thresholds": "Threshold sensitivity",
        "methods": "ITA against H\\*-L\\*",
        "models": "Two models",
        "measurement": "Measurement",
        "rules": "Rules and groups",
    },
    "Improve": {"mitigation": "Mitigation"},
    "Photos": {"left_out": "Who was left out", "face": "One face", "data": "Data"},
    "Publish": {"report": "Report"},
}
