_target_: faulty.SlowTable
