"""Fits slopes to curves that other tools logged."""
