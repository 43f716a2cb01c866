# A seeded, simulated crowd and short schedules: no data or network, and under three minutes.
dataset: demo
run:
  models: [constant-velocity, social-stgcnn, ov-sktgcnn, ov-modes]
  splits: [square, all]
seed: 0
device: auto
protocol: {step: 0.4, observed: 8, horizon: 12, paths: 20}
vision:
  radius: 2.0

models:
  constant-velocity:
    network: {turn: 25.0}
  social-stgcnn:
    training:
      epochs: 10
      batch_size: 32
      learning_rate: 0.02
      clip: 1.0
      validate_every: 5
      augmentation: {rotate: true, mirror: true}
  ov-sktgcnn:
    training:
      epochs: 10
      batch_size: 32
      learning_rate: 0.02
      clip: 1.0
      validate_every: 5
      augmentation: {rotate: true, mirror: true}
  ov-modes:
    network: {width: 96}
    training:
      epochs: 4
      steps_per_epoch: 100
      batch_size: 128
      windows: partial
      learning_rate: 0.004
      clip: 1.0
      validate_every: 1
      augmentation: {mirror: true, scale: 0.3, jitter: 0.1, hide_share: 0.1, forget_share: 0.5}

datasets:
  demo:
    reading: {fps: 2.5}
    splits:
      square: [square]
      all: []
    recordings:
      campus: {simulate: {seed: 1, seconds: 180, people: 16}}
      station: {simulate: {seed: 2, seconds: 180, people: 8}}
      square: {simulate: {seed: 3, seconds: 120, people: 12}}
