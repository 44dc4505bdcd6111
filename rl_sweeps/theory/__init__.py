"""Exponents and schedules: pure functions, one equation each."""
