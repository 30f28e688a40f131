"""The dashboard's menu: one entry for each job, whose parts stand in a row above the page."""

# Each part's file name, which is also its address, and its title. An entry opens its first part.
NAVIGATION = {
    "Start": {"start": "Start"},
    "Tune": {
        "tune": "Thresholds",
        "rules": "Rules and groups",
        "thresholds": "Threshold sensitivity",
    },
    "Skin tone": {"skin_tone": "Groups", "rate": "Rate", "left_out": "Who was left out"},
    "Fairness": {"fairness": "Gaps", "measurement": "Skin or light?", "models": "Models"},
    "Review": {"review": "Mistakes", "explanations": "Explanations", "face": "One face"},
    "Data": {"data": "Data"},
    "Publish": {"report": "Report", "tour": "Tour"},
}
HOME = "start"
# Tabs that have an address of their own, and the pages that they are on.
TAB_ADDRESSES = {"mitigation": "models"}
# These fill the screen, and leave no room for the row.
WHOLE_SCREEN = ("tune", "tour")
# A study with no colours has nothing to show on these.
OF_TONE = (
    *("tune", "skin_tone", "measurement", "rate", "left_out", "thresholds"),
    *("explanations", "face", "tour"),
)
JOB_OF = {name: job for job, parts in NAVIGATION.items() for name in parts}
