# ov-modes with three seeds. Seed 0 is the default pipeline's, which is scored and not trained again.
stages:
  sweep:
    wdir: ../..
    cmd: pedcast sweep pipelines/seeds/grid.yaml --output data/reports/seeds/ov-modes.json
    deps:
      - pipelines/seeds/grid.yaml
      - data/graphs/ethucy
      - data/code/ethucy/ov-modes.json
      - data/code/ethucy/stages/sweep.json
      - data/models/ethucy/ov-modes
    params: [datasets.ethucy, run.splits, protocol, vision, models.ov-modes]
    outs:
      - data/reports/seeds/ov-modes.json: {cache: false}
