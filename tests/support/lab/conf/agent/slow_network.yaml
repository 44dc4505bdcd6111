_target_: faulty.SlowNetwork
