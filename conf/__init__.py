"""The Hydra config groups, shipped as rl_sweeps.conf."""
