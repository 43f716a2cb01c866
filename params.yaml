# docs/pipeline.md explains every parameter.
dataset: ethucy
run:
  models: [constant-velocity, social-stgcnn, ov-sktgcnn, ov-modes]
  splits: [eth, hotel, univ, zara1, zara2, all]
seed: 0
device: auto
mirror: ../shared/data
promotion:
  metric: min_ade

protocol: # the task: seconds in a step, steps observed and forecast, and paths for each person
  step: 0.4
  observed: 8
  horizon: 12
  paths: 20

vision: # the OVD graph: metres and degrees
  radius: 2.0
  overlap: 60.0
  sigma: 30.0
  view: 200.0
  falloff: linear

models:
  constant-velocity:
    network:
      turn: 25.0
  social-stgcnn:
    network:
      txp_layers: 5
    training:
      epochs: 60
      batch_size: 128
      windows: all
      optimiser: adamw
      learning_rate: 0.02
      schedule: one-cycle
      clip: 1.0
      bfloat16: true
      augmentation: {rotate: true, mirror: true}
  ov-sktgcnn:
    network:
      temporal: bottleneck-kan
      graph_layers: 1
      txp_layers: 5
      mix_people: false
      sampling: path
    training:
      epochs: 100
      batch_size: 128
      windows: all
      optimiser: adamw
      learning_rate: 0.03
      schedule: one-cycle
      clip: 1.0
      validate_every: 10
      patience: null
      keep: lowest-error
      augmentation: {rotate: true, mirror: true, scale: 0.3, jitter: 0.04}
  ov-modes:
    network:
      width: 192
      blocks: 2
      unit_floor: 0.07
      clearance: 0.3
      scene_clearance: 0.24
      tempering: 0.3
    training:
      epochs: 16
      steps_per_epoch: 200
      batch_size: 1024
      balance: 0.5
      windows: partial
      optimiser: muon
      learning_rate: 0.006
      weight_decay: 0.1
      clip: 1.0
      bfloat16: true
      validate_every: 2
      augmentation:
        mirror: true
        scale: 0.4
        jitter: 0.1
        jitter_share: 0.4
        hide_share: 0.1
        forget_share: 0.5
        alone_share: 0.3
        strangers_share: 0.1
        replay: [-1.0, -1.3, 0.7, 1.5]
        crowds: [3, 8, 16]

  # The survey's methods, which pipelines/baselines runs. Any of them can also join run.models.
  linear: {}
  kalman:
    training: {epochs: 5, steps_per_epoch: 40, batch_size: 256, balance: 1.0, windows: all, learning_rate: 0.05}
  imm:
    training: {epochs: 5, steps_per_epoch: 40, batch_size: 256, balance: 1.0, windows: all, learning_rate: 0.05}
  gaussian-process:
    training: {epochs: 5, steps_per_epoch: 40, batch_size: 256, balance: 1.0, windows: all, learning_rate: 0.05}
  markov:
    training: {windows: partial}
  social-force:
    training:
      epochs: 4
      steps_per_epoch: 30
      batch_size: 16
      balance: 1.0
      windows: all
      learning_rate: 0.1
      clip: 1.0
  lstm:
    training:
      epochs: 12
      steps_per_epoch: 200
      batch_size: 256
      balance: 0.5
      windows: all
      learning_rate: 0.006
      clip: 1.0
      validate_every: 6
      augmentation: {rotate: true, mirror: true, scale: 0.4, jitter: 0.04}
  social-lstm:
    training:
      epochs: 12
      steps_per_epoch: 150
      batch_size: 16
      balance: 0.5
      windows: partial
      learning_rate: 0.006
      clip: 1.0
      validate_every: 6
      augmentation: {rotate: true, mirror: true, scale: 0.4, jitter: 0.04}
  social-gan:
    training:
      epochs: 12
      steps_per_epoch: 150
      batch_size: 16
      balance: 0.5
      windows: all
      learning_rate: 0.003
      clip: 1.5
      validate_every: 2
      augmentation: {rotate: true, mirror: true, scale: 0.4, jitter: 0.04}
  stgat:
    training:
      epochs: 12
      steps_per_epoch: 150
      batch_size: 16
      balance: 0.5
      windows: all
      learning_rate: 0.002
      clip: 1.0
      validate_every: 4
      keep: lowest-loss # it is trained for whole windows, and the other rule judges people apart
      augmentation: {rotate: true, mirror: true, scale: 0.4, jitter: 0.04}

datasets:
  ethucy:
    clean: false # the benchmark takes its tracks as they are published
    reading:
      fps: 25
      columns: frame,id,x,y
    sources:
      zenodo_record: 15313856
      zenodo_api: https://zenodo.org/api
      github: https://raw.githubusercontent.com/abduallahmohamed/Social-STGCNN/333d3a57b4d2705e129b21aefefa09c79b2b9ae1/datasets/raw/all_data
    splits: # the recordings that each one tests on
      eth: [biwi_eth]
      hotel: [biwi_hotel]
      univ: [students001, students003]
      zara1: [crowds_zara01]
      zara2: [crowds_zara02]
      all: []
    recordings:
      biwi_eth:
        sha256: cf8d3fd342a15f409ebc2a1fc76b91a0f06390bd21f1e11410f3859331ab082b
        validation_from: 10240
      biwi_hotel:
        sha256: 9caa771bb9153d6b809dd0916b6f86761b641e6bbb15e766c1de3133fbbb7fcf
        validation_from: 14400
      students001:
        sha256: a6d87f278d94136fe39b8be91555487a29ac77259ae403b9dba2d5c18caf7b5b
        validation_from: 3550
      students003:
        sha256: e25798b660634330aa89f8bb259425de720e84d0873902726c1d1f4ccff21d6c
        validation_from: 4320
      crowds_zara01:
        sha256: 1147a1962a09abfb86f28c6cddcac862e095a0cf129b3016385b69eacdd09d85
        validation_from: 7110
      crowds_zara02:
        sha256: 8a649d0f8c9ae75c87c4d23a85f892786b0aa30266e996c7be03e69dafff22ff
        validation_from: 8420
      crowds_zara03:
        sha256: 16b3e899932c4baacd07f45013d5b921f90bc5a29eb2b0fe42f4d7c904ac3108
        validation_from: 6030
      uni_examples:
        sha256: 61f432c0ab3070ed0ef150fbeabcd7baf839cab5495a46e6105bd747f0a092a7
        validation_from: 5940
