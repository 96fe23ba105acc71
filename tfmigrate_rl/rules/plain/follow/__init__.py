"""Follow a program on abstract values, and record what each statement builds or runs."""
