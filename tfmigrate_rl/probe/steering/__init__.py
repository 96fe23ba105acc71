"""Leads both sides of a script along one course: to its late code, and past what cannot run."""
