"""`pedcast sweep`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from pedcast.cli.common import PARAMS, AsJson, ParamsFile, say
from pedcast.errors import UserError, option

app = Typer()


@app.command()
def sweep(
    grid: Annotated[Path, Argument(help="A YAML file of studies; see docs/sweeps.md.")],
    params: ParamsFile = PARAMS,
    output: Annotated[Path | None, Option(dir_okay=False, help="Also write the summary to this JSON file.")] = None,
    workers: Annotated[int | None, Option(min=1, help="Local processes; by default one for each core.")] = None,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Run on the Ray cluster at this HOST:PORT.")] = None,
    gpu_share: Annotated[float, Option(help="On Ray, the part of a GPU that each job takes.")] = 0.25,
    as_json: AsJson = False,
) -> None:
    """Train and score a grid of settings, splits and seeds."""
    from pedcast.pipeline.params import load_params
    from pedcast.sweep.cluster import check_cluster, run_on_ray
    from pedcast.sweep.local import cores, run_locally
    from pedcast.sweep.run import run_sweep
    from pedcast.sweep.summary import tables, to_json
    from pedcast.utils.files import write_text

    runner = partial(run_locally, workers=workers or cores())
    if ray is not None:
        if workers:
            raise UserError(
                f"{option('workers')} counts local processes, and Ray uses the whole cluster. Give only one."
            )
        check_cluster(ray, gpu_share)
        runner = partial(run_on_ray, address=ray, gpu_share=gpu_share)
    try:
        summary, failures = run_sweep(grid, load_params(params), runner)
    except KeyboardInterrupt:
        say("Stopped. The finished jobs are kept: run the same command to go on.")
        raise Exit(130) from None
    print(to_json(summary).rstrip() if as_json else tables(summary))
    if output:
        write_text(output, to_json(summary))
    if failures:
        raise UserError("\n".join(["These jobs failed. The rest are kept, so a rerun tries only these.", *failures]))
