_target_: faulty.Toy
