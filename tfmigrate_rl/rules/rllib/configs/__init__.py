"""What becomes of each setting of RLlib and Tune, and how Python and YAML are edited to say so."""
