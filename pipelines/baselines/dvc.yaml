# The later stages of ../../dvc.yaml, on its graphs. The report sets these models beside its own.
# Nothing is cached, or a bare `dvc pull` would fail on outputs that nobody has made.
stages:
  check:
    wdir: ../..
    cmd: pedcast check --params pipelines/baselines/params.yaml
    deps: [src/pedcast]
    params:
      - pipelines/baselines/params.yaml: [run.models]
      - models
      - vision
    outs:
      - data/code/${results}: {cache: false}

  train:
    matrix:
      model: ${run.models}
      split: ${run.splits}
    wdir: ../..
    cmd: pedcast train ${item.model} ${item.split} --params pipelines/baselines/params.yaml
    deps: ["data/graphs/${dataset}", "data/code/${results}/${item.model}.json"]
    params: [seed, vision, "models.${item.model}", "datasets.${dataset}.splits.${item.split}"]
    outs:
      - data/models/${results}/${item.model}/${item.split}: {cache: false}

  evaluate:
    matrix:
      model: ${run.models}
      split: ${run.splits}
    wdir: ../..
    cmd: pedcast evaluate ${item.model} ${item.split} --params pipelines/baselines/params.yaml
    deps:
      - data/graphs/${dataset}
      - data/code/${results}/${item.model}.json
      - data/models/${results}/${item.model}/${item.split}
      - src/pedcast/evaluation
      - src/pedcast/inference/forecaster.py
      - src/pedcast/models/separation.py
      - src/pedcast/pipeline/evaluate.py
    params: ["datasets.${dataset}"]
    outs:
      - data/scores/${results}/${item.model}/${item.split}: {cache: false}

  report:
    wdir: ../..
    cmd: pedcast report --params pipelines/baselines/params.yaml --beside params.yaml
    deps:
      - data/scores/${dataset}
      - data/scores/${results}
      - src/pedcast/evaluation
      - src/pedcast/pipeline/report.py
    params:
      - pipelines/baselines/params.yaml: [run]
      - run.models
    outs:
      - data/reports/${results}/leaderboard.json: {cache: false}
      - data/reports/${results}/leaderboard.md: {cache: false}
      - data/reports/${results}/leaderboard.png: {cache: false}
      - data/reports/${results}/leaderboard-averages.json: {cache: false}
      - data/reports/${results}/horizon.json: {cache: false}
      - data/reports/${results}/latency.png: {cache: false}

  register:
    wdir: ../..
    cmd: # the default models first, or a baseline would become each split's first champion
      - pedcast register
      - pedcast register --params pipelines/baselines/params.yaml
    deps: ["data/reports/${results}/leaderboard.json"]
    always_changed: true
