# The OV-SKTGCNN paper's experiments; see docs/studies.md.
# Nothing is cached, or a bare `dvc pull` would fail on outputs that nobody has made.
stages:
  sweep:
    foreach: [readings, grid]
    do:
      wdir: ../..
      cmd: pedcast sweep pipelines/studies/${item}.yaml --output data/scores/studies/${item}.json
      deps: ["pipelines/studies/${item}.yaml", data/graphs/ethucy, data/code/ethucy, src/pedcast/evaluation/metrics.py]
      params: [datasets.ethucy, run.splits, seed, vision, models]
      outs:
        - data/scores/studies/${item}.json: {cache: false}

  report:
    wdir: ../..
    cmd: python -m pipelines.studies.report data/scores/studies/grid.json data/scores/studies/readings.json data/reports/studies
    deps: [data/scores/studies/grid.json, data/scores/studies/readings.json, pipelines/studies/report.py]
    outs:
      - data/reports/studies: {cache: false}
