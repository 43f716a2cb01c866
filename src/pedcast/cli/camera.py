"""`pedcast calibrate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import pedcast
from pedcast.cli.common import AsJson, say, show
from pedcast.cli.reading import Fps
from pedcast.errors import UserError, option

app = Typer()


@app.command()
def calibrate(
    boxes: Annotated[Path | None, Argument(help="A tracker's boxes, such as a MOT file.")] = None,
    points: Annotated[Path | None, Option(help="Or four or more pairs: u,v in pixels, then x,y in metres.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="The .txt file to write, for --homography.")] = None,
    fps: Fps = None,
    image_size: Annotated[str | None, Option(help="Such as 768x576; by default that of --image or --video.")] = None,
    image: Annotated[Path | None, Option(help="A frame from the camera, to draw the grid on.")] = None,
    video: Annotated[Path | None, Option(help="Or its video, whose first frame is used.")] = None,
    picture: Annotated[
        Path | None, Option("--plot", help="The picture of the grid; by default H-grid.png beside H.txt.")
    ] = None,
    person_height: Annotated[float, Option(help="The mean height of the people in the boxes, in metres.")] = 1.72,
    format: Annotated[str | None, Option(help="The boxes' format; by default the content decides.")] = None,
    columns: Annotated[str | None, Option(help="The boxes' columns, as for the other commands.")] = None,
    kinds: Annotated[str | None, Option(help="Such as 0=pedestrian,2=vehicle.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a camera's homography, from its boxes or from point pairs."""
    from pedcast.data.camera.calibrate import parse_image_size
    from pedcast.inference.writers import check_output
    from pedcast.viz.camera_grid import GRID_PICTURES
    from pedcast.viz.images import read_image
    from pedcast.viz.video_io import open_video

    picture = picture or (output and output.parent / f"{output.stem}-grid.png")
    for target, suffixes in ((output, (".txt",)), (picture, GRID_PICTURES)):
        if target:
            check_output(target, suffixes, boxes, points, image, video)
    frame = read_image(image) if image else open_video(video).first_frame if video else None
    size = parse_image_size(image_size) if image_size else None
    if frame is not None:
        if size not in (None, own := (frame.shape[1], frame.shape[0])):
            raise UserError(
                f"{image or video} is {own[0]}x{own[1]}, which is not {option('image_size', image_size)}. "
                "Give a frame of the size that the tracker saw."
            )
        size = own
    found = pedcast.calibrate(
        boxes,
        points=points,
        image_size=size,
        fps=fps,
        person_height=person_height,
        format=format,
        columns=columns,
        kinds=kinds,
    )
    summary = found.summary()
    figures = [{"figure": name, "value": value} for name, value in summary.items() if isinstance(value, int | float)]
    show(summary.get("pairs", figures), as_json, summary)
    say(found.describe())
    if output:
        found.save(output)
        say(f"Wrote {output}. Read the tracks with {option('homography', output)}.")
    else:
        say(f"To keep the homography, give {option('output', 'H.txt')}.")
    if picture:
        pedcast.plot_grid(found, picture, frame)
        say(f"Wrote {picture}. Check its squares against something of known size.")
