"""The right of the page: the assessment, the facts behind it, and the reader's opinion."""
