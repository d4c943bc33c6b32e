"""Delimited text, as thermal matrices and tables are both saved."""
