"""Measure how an RL algorithm scales, and set the exponent beside the theorem's."""

__version__ = "0.4.0"
