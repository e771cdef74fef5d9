"""Keeps a file's line ends. Read shows no carriage returns, so a model cannot know to type them."""

NAMES = {"\n": "LF", "\r\n": "CRLF", "\r": "CR"}


def usual(text: str) -> str | None:
    """How most of its lines end, if any does."""
    if "\n" not in text:
        return "\r" if "\r" in text else None
    return "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"


def convert(text: str, end: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", end)


def split(text: str, old: str) -> list[str]:
    """The text in pieces, of which every second is a match. An LF in `old` matches any line end."""
    if "\r" in text and "\n" in old and "\r" not in old:
        import re  # most sandboxes never need it

        end = r"\r?\n" if "\n" in text else r"\r"
        pattern = end.join(map(re.escape, old.split("\n")))
        return re.split(f"({pattern})", text)
    return [piece for between in text.split(old) for piece in (old, between)][1:]


def join(pieces: list[str], new: str) -> str:
    """Puts `new` in place of each match, with the line end of that place: a file can have several kinds."""
    if "\n" not in new:
        return new.join(pieces[::2])
    text = "".join(pieces)
    end = usual(text)
    result = [pieces[0]]
    start, line_feed = len(pieces[0]), -1
    for match, between in zip(pieces[1::2], pieces[2::2], strict=True):
        if line_feed < start:
            found = text.find("\n", start)
            line_feed = len(text) if found < 0 else found
        if line_feed < len(text):
            end = "\r\n" if text.endswith("\r", 0, line_feed) else "\n"
        result += [convert(new, end) if end else new, between]
        start += len(match) + len(between)
    return "".join(result)
