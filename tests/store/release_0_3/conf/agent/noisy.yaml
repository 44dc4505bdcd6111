_target_: noisy.Noisy
