"""To and from Telegram, losing nothing: polling, the inbox, the outbox."""
