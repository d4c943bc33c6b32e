"""The Review page's state, its one owner, and the jobs that it runs."""
