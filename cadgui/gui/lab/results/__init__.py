"""The views of a running or finished study, and of an external validation."""
