"""Move TF1-era models to native TF2, and prove each rewrite by running it.

The interface is the command line, `api`, and `rllib_weights.load_old_weights`. Everything else is
private and may change in any release.
"""

__version__ = "0.1.0"
__all__ = ["__version__"]
