"""NumPy data in place of data sets and environments."""

from benchmarks.session_programs.writing.draft import Draft, block


def generator(draft: Draft) -> str:
    if draft.has("starts=global_stream"):
        return "np.random"
    return draft.helper(f"data_rng = np.random.RandomState({draft.random.randrange(100)})")


def batch(draft: Draft, **columns: str) -> str:
    """Defines a function that draws the columns, and returns the statement that calls it.

    A column is an expression in `rng`, `size` and earlier columns.
    """
    names = ", ".join(columns)
    body = [
        f"{name} = {code}".replace("rng.", f"{generator(draft)}.") for name, code in columns.items()
    ]
    function = draft.helper(block("def sample_batch(size)", *body, f"return {names}"))
    size = draft.constant("BATCH_SIZE", 6, 8, 12)
    if draft.chance(0.15, "batch size changes") and not draft.has("task=rnn"):
        size += " + step"
    return f"{names} = {function}({size})"


def transitions(draft: Draft, *, continuous: bool) -> str:
    return batch(
        draft,
        states="rng.randn(size, STATE_DIM)",
        actions="rng.uniform(-1, 1, (size, N_ACTIONS))"
        if continuous
        else "rng.randint(N_ACTIONS, size=size)",
        rewards="np.sin(states[:, 0]) + 0.5",
        next_states="0.8 * states + 0.2 * rng.randn(size, STATE_DIM)",
    )
