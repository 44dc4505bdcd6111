_target_: optimistic_q.OptimisticQ
bonus: 0.5
