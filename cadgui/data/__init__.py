"""Reading images' manifests, folders and feature tables, and working through their cases."""
