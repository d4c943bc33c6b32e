"""Outlines that span slices: grown from a gesture on one slice, or filled in between drawn ones."""
