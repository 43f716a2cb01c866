# How well risk, zone counts and near misses match what happened; see docs/questions.md. It takes about two minutes.
stages:
  code:
    wdir: ../..
    cmd: >-
      pedcast hash-code data/code/answers.json pipelines.answers.report pedcast.analysis.zone_counts
      pedcast.models.ov_modes pedcast.models.constant_velocity
    always_changed: true
    outs:
      - data/code/answers.json: {cache: false}

  report:
    wdir: ../..
    cmd: python -m pipelines.answers.report
    deps: [data/code/answers.json, data/raw/sites, src/pedcast/shipped/config.json, src/pedcast/shipped/weights.safetensors]
    params:
      - pipelines/sites/params.yaml: [datasets.sites]
    outs:
      - data/reports/answers.md: {cache: false}
