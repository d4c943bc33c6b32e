"""Setting a study up: its data, its plan, and the Run button."""
