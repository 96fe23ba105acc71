"""The ways to write a run, and to print what it gave."""

from collections.abc import Mapping

from benchmarks.session_programs.writing.draft import Draft, lines

Feeds = Mapping[str, str]


def feed_dict(feeds: Feeds) -> str:
    return "{" + ", ".join(f"{key}: {value}" for key, value in feeds.items()) + "}" if feeds else ""


def session_run(draft: Draft, fetches: str, feed: str = "") -> str:
    keyword = "feed_dict=" if draft.habit("feeds", keyword=3, positional=1) == "keyword" else ""
    return f"sess.run({fetches}, {keyword}{feed})" if feed else f"sess.run({fetches})"


def run_op(draft: Draft, op: str, feed: str = "") -> str:
    """`op` must be an Operation, which a tensor or a list is not."""
    return _by_method(draft, f"{op}.run", feed) or session_run(draft, op, feed)


def evaluate(draft: Draft, tensor: str, feed: str = "") -> str:
    return _by_method(draft, f"{tensor}.eval", feed) or session_run(draft, tensor, feed)


def fetch(draft: Draft, fetches: Mapping[str, str], feeds: Feeds, op: str = "") -> str:
    """Statements that give each name in `fetches` its tensor's value, and run `op` too."""
    names, tensors = list(fetches), list(fetches.values())
    several = len(names) + bool(op) > 1
    form = draft.pick("fetch", list=76, dict=10, apart=8, indexed=6) if several else "single"
    setup, feed = prepare_feed(draft, feeds, kept=form == "apart")
    match form:
        case "single":
            runs = [f"{names[0]} = {evaluate(draft, tensors[0], feed)}"]
        case "apart":
            runs = [f"{name} = {evaluate(draft, fetches[name], feed)}" for name in names]
            runs.append(op and session_run(draft, op, feed))
        case "dict":
            keys = {f"'{tensor[1:].split('/')[-1]}'": tensor for tensor in [*tensors, op] if tensor}
            runs = [f"fetched = {session_run(draft, feed_dict(keys), feed)}"]
            runs += [f"{name} = fetched[{key}]" for name, key in zip(names, keys, strict=False)]
        case "indexed":
            run = session_run(draft, f"[{', '.join(filter(None, [*tensors, op]))}]", feed)
            place = f":{len(names)}" if len(names) > 1 else "0"
            runs = [f"{', '.join(names)} = {run}[{place}]"]
        case _:
            if op:
                position = draft.one_of(0, len(names))
                names.insert(position, "_")
                tensors.insert(position, op)
            runs = [f"{', '.join(names)} = " + session_run(draft, f"[{', '.join(tensors)}]", feed)]
    return lines(setup, *runs)


def prepare_feed(draft: Draft, feeds: Feeds, *, kept: bool = False) -> tuple[str, str]:
    """Statements to go before a run, and its feed."""
    if not feeds or not (kept or draft.chance(0.1 * len(feeds))):
        return "", feed_dict(feeds)
    draft.features.add("feed in a variable")
    *first, (key, value) = feeds.items()
    if first and draft.chance(0.25, "feed built in steps"):
        return f"feed = {feed_dict(dict(first))}\nfeed[{key}] = {value}", "feed"
    return f"feed = {feed_dict(feeds)}", "feed"


def show(draft: Draft, *names: str) -> str:
    """Prints scalars. Six decimals keep rounding below the judge's tolerance."""
    labels = [name.removesuffix("_value").replace("_", " ") for name in names]
    match draft.habit("printing", percent=4, format=3, commas=3):
        case "percent":
            text = "  ".join(f"{label}: %.6f" for label in labels)
            return f"print('{text}' % ({', '.join(names)}))"
        case "format":
            text = ", ".join(f"{label} = {{:.6f}}" for label in labels)
            return f"print('{text}'.format({', '.join(names)}))"
    pairs = (f"'{label}', {name}" for label, name in zip(labels, names, strict=True))
    return f"print({', '.join(pairs)})"


def _by_method(draft: Draft, method: str, feed: str) -> str:
    """`.eval()` or `.run()`, from the authors who like them."""
    has_default = draft.session_kind != "assigned"
    share = 45 if has_default else 8
    if draft.habit("runs", methods=share, session=100 - share) == "session":
        return ""
    arguments = [feed and f"feed_dict={feed}", "" if has_default else "session=sess"]
    return f"{method}({', '.join(filter(None, arguments))})"
