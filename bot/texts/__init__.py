"""What the bot says, in Telegram's HTML. Whatever a person typed goes through `quote`."""

import html

from data.catalogue import readable


def quote(text: str, limit: int = 1000) -> str:
    """Shortened to `limit` UTF-16 units first and escaped second, so no entity is cut in two."""
    units = text.encode("utf-16-le", "replace")
    if len(units) > 2 * limit:
        text = units[: 2 * (limit - 1)].decode("utf-16-le", "ignore") + "…"
    return html.escape(text, quote=False)


def name(label: str) -> str:
    return quote(readable(label), 100)


def percent(share: float) -> str:
    """Never 100% or 0%: the model is not that sure of anything."""
    return "under 1%" if share < 0.01 else f"{min(share, 0.99):.0%}"


def verbatim(text: str, limit: int) -> str:
    """A farmer's words. Outside code, Telegram would make links and commands of them."""
    return f"<code>{quote(text, limit)}</code>"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    for unit, size, upto in (("minute", 60, 90), ("hour", 3600, 48)):
        if seconds < size * upto:
            return counted(max(1, round(seconds / size)), unit)
    return counted(round(seconds / 86400), "day")
