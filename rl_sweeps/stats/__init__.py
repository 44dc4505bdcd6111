"""The one judge: a table of runs and claims in, and findings out."""
