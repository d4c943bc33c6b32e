"""pyradiomics' parameter files, with the column names and the values of pyradiomics 3.0.1."""
