"""Novelty scores, their metrics, and calibration. Every score is higher for the unknown."""
