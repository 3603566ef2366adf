"""The running service: Telegram intake, handlers, outbox, HTTP and chores."""
