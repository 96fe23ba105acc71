"""Files on disk: finding, decoding and writing them."""
