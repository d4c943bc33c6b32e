"""The left of the page: the list of cases."""
