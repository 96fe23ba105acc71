"""Run the original and the migrated code in child processes, and judge what they did."""
