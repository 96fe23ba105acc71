"""What the other packages pass to one another: findings, changes and verdicts."""
