"""The shipped model on sites that it never saw, beside constant velocity: python pipelines/sites/transfer.py MIRROR"""

import sys
from pathlib import Path
from statistics import fmean

from pedcast import read_tracks, score
from pedcast.utils.markdown import markdown

SITES = {
    "SDD, training part": {"sdd/train/*.txt": {"fps": 30}},
    "DUT intersection 04": {"formats/dut/intersection_04_*.csv": {"fps": 23.98}},
    "PETS09-S2L1": {"formats/mot15-pets09/gt/gt.txt": {"fps": 7}},
    "Jülich corridors": {"formats/juelich/traj_*.txt": {}, "formats/juelich/uo-*.txt": {"fps": 16, "unit": "cm"}},
}


def main(mirror: Path) -> None:
    sites = {
        name: [
            read_tracks(file, **options) for pattern, options in files.items() for file in sorted(mirror.glob(pattern))
        ]
        for name, files in SITES.items()
    }
    rows = []
    for jitter in (0, 0.05, 0.1):
        ratios = []
        for name, tracks in sites.items():
            baseline, model, with_site = score(tracks, jitter=jitter).values()
            ratios.append(model["min_ade"] / baseline["ade"])
            rows.append(
                {"jitter": f"{100 * jitter:g} cm", "site": name, "constant velocity": baseline["ade"]}
                | {"single": model["ade"], "with site memory": with_site["ade"], "best of 20": model["min_ade"]}
                | {"ratio": ratios[-1], "in 90% region": f"{model['coverage_90']:.0%}"}
            )
        rows.append({"jitter": f"{100 * jitter:g} cm", "site": "**average**", "ratio": fmean(ratios)})
    print(markdown(rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
