"""What each message and button does."""
