"""Shows what earlier releases stored in today's form. Nothing on disk is rewritten."""
