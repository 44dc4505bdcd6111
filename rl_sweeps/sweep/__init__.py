"""Plans a sweep, launches it and stores its runs."""
