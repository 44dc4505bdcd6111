"""The rl-sweeps command."""
