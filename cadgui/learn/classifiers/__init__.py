"""The classifiers: each with its parameters, its training and its tuning space."""
