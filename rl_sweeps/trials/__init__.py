"""The kinds of trial, one a file, and the engines that play and score them."""
