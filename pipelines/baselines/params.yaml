# The survey's methods. Their settings are under `models` in the main file, like any other model's.
extends: ../../params.yaml
dataset: ethucy
results: baselines
run:
  models: [linear, kalman, imm, gaussian-process, markov, social-force, lstm, social-lstm, social-gan, stgat]
  splits: [eth, hotel, univ, zara1, zara2]
