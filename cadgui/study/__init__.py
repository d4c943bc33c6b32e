"""Datasets, their audit, nested cross-validation, statistics and the study folder."""
