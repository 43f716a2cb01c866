"""Runs a grid's unfinished jobs through a runner. Only this process, the driver, writes results and MLflow runs."""

import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from pathlib import Path

from pedcast.errors import UserError
from pedcast.pipeline.params import Params
from pedcast.sweep.grid import load_grid
from pedcast.sweep.plan import Plan, make_plan
from pedcast.sweep.results import SCORES_FOLDER, job_folder, save
from pedcast.sweep.summary import Summary, summarise
from pedcast.sweep.task import SharedData, Task, TaskResult

Runner = Callable[[Sequence[Task], SharedData], Generator[TaskResult, None, None]]


def run_sweep(grid: Path, params: Params, runner: Runner) -> tuple[Summary, list[str]]:
    """Run a grid file's unfinished jobs. Returns its summary, and a line for each job that failed."""
    variants = load_grid(grid, params)
    plan, failures, logging = make_plan(params, variants), [], True
    waiting = {task.key for task in plan.tasks}
    finished, trained = [key for key in plan.labels if key not in waiting], sum(bool(t.trained) for t in plan.tasks)
    _say(f"Jobs: {len(waiting) - trained} to train, {trained} only to score, {len(finished)} finished before.")
    if plan.tasks:
        with closing(runner(plan.tasks, plan.data)) as results:
            for count, result in enumerate(results, 1):
                progress, name = f"[{count}/{len(waiting)}]", plan.labels[result.key][1]
                if result.error:
                    failures.append(f"{name}: {result.error}")
                    _say(f"{progress} FAILED {failures[-1]}")
                else:
                    save(params.dataset, result)
                    _say(f"{progress} {name}")
                    logging = logging and _log(params.dataset, plan, result.key)
    for key in finished:
        logging = logging and _log(params.dataset, plan, key)
    return summarise(variants, plan.keys), sorted(failures)


def read_summary(grid: Path, params: Params) -> Summary:
    """The summary of a grid file from the jobs that are finished. It runs and logs nothing."""
    variants = load_grid(grid, params)
    return summarise(variants, make_plan(params, variants).keys)


def _log(dataset: str, plan: Plan, key: str) -> bool:
    """Log a job to MLflow unless it is there already. Returns False if the store fails."""
    from pedcast.registry.runs import SweepRun, log_folder
    from pedcast.registry.store import open_store

    folder = job_folder(dataset, key)
    try:
        with open_store() as store:
            log_folder(store, folder, folder / SCORES_FOLDER, SweepRun(key, *plan.labels[key]))
    except (UserError, OSError) as error:
        _say(f"{error}\nThe results are kept, and are logged when the sweep is run again.")
        return False
    return True


def _say(message: str) -> None:
    print(message, file=sys.stderr)
