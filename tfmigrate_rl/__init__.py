"""Move TF1-era models to native TF2, and prove each rewrite by running it.

The command line is the interface. Every submodule is private and may change in any release.
"""

__version__ = "0.1.0"
__all__ = ["__version__"]
