# The OV-SKTGCNN paper's experiments; see docs/studies.md.
# Nothing is cached, or a bare `dvc pull` would fail on outputs that nobody has made.
stages:
  sweep:
    foreach: [readings, grid]
    do:
      wdir: ../..
      cmd: pedcast sweep pipelines/studies/${item}.yaml --output data/scores/studies/${item}.json
      deps:
        - pipelines/studies/${item}.yaml
        - data/graphs/ethucy
        - data/code/ethucy/social-stgcnn.json
        - data/code/ethucy/ov-sktgcnn.json
        - data/code/ethucy/ov-modes.json
        - data/code/ethucy/stages/sweep.json
      params: [datasets.ethucy, run.splits, seed, protocol, vision, models.social-stgcnn, models.ov-sktgcnn, models.ov-modes]
      outs:
        - data/scores/studies/${item}.json: {cache: false}

  code:
    wdir: ../..
    cmd: pedcast hash-code data/code/studies.json pipelines.studies.report
    always_changed: true
    outs:
      - data/code/studies.json: {cache: false}

  report:
    wdir: ../..
    cmd: python -m pipelines.studies.report data/scores/studies/grid.json data/scores/studies/readings.json data/reports/studies
    deps: [data/scores/studies/grid.json, data/scores/studies/readings.json, data/graphs/ethucy, data/code/studies.json]
    outs:
      - data/reports/studies: {cache: false}
