"""Orders the rules, groups their edits into changes, and decides which of those are written."""
