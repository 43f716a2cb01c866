# After an edit, run `python pipelines/generate.py`, which adapts these stages for the other datasets.
stages:
  check: # refuses a wrong parameter early, and hashes the code that each stage and model imports
    cmd: pedcast check
    always_changed: true # a model's code may lie outside this repository
    params: [run.models, models, protocol, vision]
    outs: ["data/code/${dataset}"]

  fetch:
    cmd: pedcast fetch
    always_changed: true # it looks at data/own; files that are already right are not fetched again
    params: ["datasets.${dataset}"]
    outs:
      - data/raw/${dataset}: {persist: true}

  validate:
    cmd: pedcast validate
    deps: ["data/raw/${dataset}", "data/code/${dataset}/stages/validate.json"]
    params: ["datasets.${dataset}"]
    outs:
      - data/tracks/${dataset}
      - data/reports/${dataset}/data.md: {cache: false}

  graphs:
    cmd: pedcast graphs
    deps: ["data/tracks/${dataset}", "data/code/${dataset}/stages/graphs.json"]
    params: [protocol, vision, "datasets.${dataset}"]
    outs: ["data/graphs/${dataset}"]

  train:
    matrix:
      model: ${run.models}
      split: ${run.splits}
    cmd: pedcast train ${item.model} ${item.split}
    deps: ["data/graphs/${dataset}", "data/code/${dataset}/${item.model}.json"]
    params: [seed, protocol, vision, "models.${item.model}", "datasets.${dataset}.splits.${item.split}"]
    outs: ["data/models/${dataset}/${item.model}/${item.split}"]

  evaluate:
    matrix:
      model: ${run.models}
      split: ${run.splits}
    cmd: pedcast evaluate ${item.model} ${item.split}
    deps:
      - data/graphs/${dataset}
      - data/models/${dataset}/${item.model}/${item.split}
      - data/code/${dataset}/${item.model}.json
      - data/code/${dataset}/stages/evaluate.json
    params: [protocol, "datasets.${dataset}"]
    outs: ["data/scores/${dataset}/${item.model}/${item.split}"]

  report:
    cmd: pedcast report
    deps: ["data/scores/${dataset}", "data/code/${dataset}/stages/report.json"]
    params: [run, protocol, "datasets.${dataset}"]
    outs:
      - data/reports/${dataset}/leaderboard.json: {cache: false}
      - data/reports/${dataset}/leaderboard.md: {cache: false}
      - data/reports/${dataset}/leaderboard.png: {cache: false}
      - data/reports/${dataset}/horizon.json: {cache: false}
    metrics:
      - data/reports/${dataset}/leaderboard-averages.json: {cache: false}
      - data/reports/${dataset}/leaderboard-splits.json: {cache: false}

  register:
    cmd: pedcast register
    deps: ["data/reports/${dataset}/leaderboard.json"]
    always_changed: true

plots:
  - data/reports/${dataset}/leaderboard.png
  - data/reports/${dataset}/horizon.json:
      x: seconds
      y: ${run.models}
      y_label: error of the single forecast (m)
