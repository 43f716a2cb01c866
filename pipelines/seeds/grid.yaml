studies:
  seeds:
    model: ov-modes
    seeds: [0, 1, 2]
