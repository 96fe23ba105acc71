"""The report for reviewers: one page, with no script and nothing to fetch."""
