"""Where the dashboard and the demo are: inside the package when installed, beside it in a clone."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled" / "app.py").is_file() else _PACKAGE.parent

APP = _ROOT / "app.py"
DEMO = (_ROOT / "data" / "demo").resolve()
# The demo's model that was built to have a gap, which the tour follows.
DEMO_GAP_MODEL = "light-only"
