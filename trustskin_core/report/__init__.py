"""An audit as tables, figures and prose, for the terminal, the dashboard and the report alike."""
