"""Features of a study's images: of each case, and again under other outlines."""
