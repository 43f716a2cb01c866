# The stages of ../../dvc.yaml, on the simulated crowd in the params.yaml beside this file.
# It declares no metrics, so that `dvc metrics` never lists simulated figures beside real ones.
# Nothing is cached, or a bare `dvc pull` would fail on outputs that nobody has made.
stages:
  check:
    wdir: ../..
    cmd: pedcast check --params pipelines/demo/params.yaml
    deps: [src/pedcast]
    params:
      - pipelines/demo/params.yaml: [run.models, models, vision]
    outs:
      - data/code/${dataset}: {cache: false}

  fetch:
    wdir: ../..
    cmd: pedcast fetch --params pipelines/demo/params.yaml
    always_changed: true # it looks at data/own; files that are already right are not fetched again
    params:
      - pipelines/demo/params.yaml: ["datasets.${dataset}"]
    outs:
      - data/raw/${dataset}: {cache: false, persist: true}

  validate:
    wdir: ../..
    cmd: pedcast validate --params pipelines/demo/params.yaml
    deps: ["data/raw/${dataset}", src/pedcast/pipeline/validate.py, src/pedcast/data]
    params:
      - pipelines/demo/params.yaml: ["datasets.${dataset}"]
    outs:
      - data/tracks/${dataset}: {cache: false}
      - data/reports/${dataset}/data.md: {cache: false}

  graphs:
    wdir: ../..
    cmd: pedcast graphs --params pipelines/demo/params.yaml
    deps:
      - data/tracks/${dataset}
      - src/pedcast/pipeline/graphs.py
      - src/pedcast/protocol.py
      - src/pedcast/scenes
      - src/pedcast/data/resample.py
    params:
      - pipelines/demo/params.yaml: [vision]
    outs:
      - data/graphs/${dataset}: {cache: false}

  train:
    matrix:
      model: ${run.models}
      split: ${run.splits}
    wdir: ../..
    cmd: pedcast train ${item.model} ${item.split} --params pipelines/demo/params.yaml
    deps: ["data/graphs/${dataset}", "data/code/${dataset}/${item.model}.json"]
    params:
      - pipelines/demo/params.yaml: [seed, vision, "models.${item.model}", "datasets.${dataset}.splits.${item.split}"]
    outs:
      - data/models/${dataset}/${item.model}/${item.split}: {cache: false}

  evaluate:
    matrix:
      model: ${run.models}
      split: ${run.splits}
    wdir: ../..
    cmd: pedcast evaluate ${item.model} ${item.split} --params pipelines/demo/params.yaml
    deps:
      - data/graphs/${dataset}
      - data/code/${dataset}/${item.model}.json
      - data/models/${dataset}/${item.model}/${item.split}
      - src/pedcast/evaluation
      - src/pedcast/inference/forecaster.py
      - src/pedcast/models/separation.py
      - src/pedcast/pipeline/evaluate.py
    params:
      - pipelines/demo/params.yaml: ["datasets.${dataset}"]
    outs:
      - data/scores/${dataset}/${item.model}/${item.split}: {cache: false}

  report:
    wdir: ../..
    cmd: pedcast report --params pipelines/demo/params.yaml
    deps: ["data/scores/${dataset}", src/pedcast/evaluation, src/pedcast/pipeline/report.py]
    params:
      - pipelines/demo/params.yaml: [run]
    outs:
      - data/reports/${dataset}/leaderboard.json: {cache: false}
      - data/reports/${dataset}/leaderboard.md: {cache: false}
      - data/reports/${dataset}/leaderboard.png: {cache: false}
      - data/reports/${dataset}/horizon.json: {cache: false}
      - data/reports/${dataset}/leaderboard-averages.json: {cache: false}

  register:
    wdir: ../..
    cmd: pedcast register --params pipelines/demo/params.yaml
    deps: ["data/reports/${dataset}/leaderboard.json"]
    always_changed: true
