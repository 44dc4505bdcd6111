_target_: river.River
H: 8
length: 4
current: 0.3
