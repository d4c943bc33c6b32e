"""A folder as cases: its images, the manifests in it, and what its names say."""
