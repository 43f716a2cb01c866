# What the paper's text leaves open, tried one factor at a time under its own recipe. The `all` split has no test
# recordings, so this sees validation data alone. grid.yaml's published model takes the best reading.
splits: [all]
studies:
  learning-rate:
    model: ov-sktgcnn
    set: &paper
      network.mix_people: true
      network.sampling: step
      training.windows: standard
      training.optimiser: sgd
      training.learning_rate: 0.01
      training.schedule: plateau
      training.epochs: 300
      training.patience: 20
      training.clip: 10.0
      training.augmentation.rotate: false
      training.augmentation.mirror: false
      training.augmentation.scale: 0.0
      training.augmentation.jitter: 0.0
    vary: {training.learning_rate: [0.003, 0.01, 0.03]}
  falloff:
    model: ov-sktgcnn
    set: *paper
    vary: {vision.falloff: [linear, quadratic, exponential]}
  view:
    model: ov-sktgcnn
    set: *paper
    vary: {vision.view: [120, 200, 280]}
  checkpoint:
    model: ov-sktgcnn
    set: *paper
    vary: {training.keep: [lowest-error, lowest-loss]}
  patience: # "no improvement for 20 epochs", or for 20 of the validations that are 10 epochs apart
    model: ov-sktgcnn
    set: *paper
    vary: {training.patience: [20, 200]}
  falloff-with-patience-200:
    model: ov-sktgcnn
    set: {<<: *paper, training.patience: 200}
    vary: {vision.falloff: [linear, quadratic, exponential]}
