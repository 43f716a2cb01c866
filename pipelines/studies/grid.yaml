# The paper's experiments. Those that share the short schedule also share their jobs, which then run once.
studies:
  without-ovd:
    model: social-stgcnn
    seeds: [0, 1, 2]
    set: &short # the published architecture, with no augmentation, on a schedule cut down to seconds
      network.mix_people: true
      training.windows: standard
      training.epochs: 15
      training.batch_size: 64
      training.learning_rate: 0.02
      training.validate_every: 15
      training.bfloat16: true
      training.augmentation.rotate: false
      training.augmentation.mirror: false
      training.augmentation.scale: 0.0
      training.augmentation.jitter: 0.0
    vary: {network.temporal: [plain, bottleneck-kan]}
  with-ovd:
    model: ov-sktgcnn
    seeds: [0, 1, 2]
    set: *short
    vary: {network.temporal: [plain, bottleneck-kan]}

  kan:
    model: ov-sktgcnn
    set: *short
    vary: {network.temporal: [kan, bottleneck-kan, fast-kan, relu-kan, wav-kan, kan-linear]}
  radius: {model: ov-sktgcnn, set: *short, vary: {vision.radius: [1, 2, 3, 4]}}
  sigma: {model: ov-sktgcnn, set: *short, vary: {vision.sigma: [10, 30, 60]}}
  overlap: {model: ov-sktgcnn, set: *short, vary: {vision.overlap: [30, 60, 90, 120]}}
  graph-layers: {model: ov-sktgcnn, set: *short, vary: {network.graph_layers: [1, 2, 3]}}
  txp-layers: {model: ov-sktgcnn, set: *short, vary: {network.txp_layers: [3, 5, 7]}}

  published: # with the reading that did best in readings.yaml
    model: ov-sktgcnn
    set: &paper
      network.mix_people: true
      network.sampling: step
      training.windows: standard
      training.optimiser: sgd
      training.learning_rate: 0.01
      training.schedule: plateau
      training.epochs: 300
      training.patience: 200
      training.clip: 10.0
      training.augmentation.rotate: false
      training.augmentation.mirror: false
      training.augmentation.scale: 0.0
      training.augmentation.jitter: 0.0
  published-baseline:
    model: social-stgcnn
    set:
      <<: *paper
      training.learning_rate: 0.01
      training.schedule: step
      training.epochs: 250
      training.patience: null
      training.keep: lowest-loss
  default: {model: ov-sktgcnn}
  default-baseline: {model: social-stgcnn}

  ov-modes:
    model: ov-modes
    set: &brief
      training.epochs: 4
      training.batch_size: 512
      training.learning_rate: 0.004
      training.validate_every: 4
      training.augmentation.replay: []
      training.augmentation.crowds: []
    vary: {network.ovd_features: [true, false]}
  ov-modes-alone:
    model: ov-modes
    set: *brief
    vary: {network.neighbours: [false]}
