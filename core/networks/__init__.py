"""The two encoders in PyTorch. Nothing else that serves a photo imports torch."""
