"""Works out, by trying the original, which calls exercise a model."""
