"""The verifier's own reader of both sides' code. It shares nothing with the rules' analysis."""
