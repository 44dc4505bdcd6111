_target_: target.Target
H: 3
