"""JuPedSim's SQLite file: the table `trajectory_data` in metres, and the frame rate in `metadata`."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pandas as pd

from pedcast.data.io.raw_table import RawTable, from_frame
from pedcast.data.io.source import Source


def load(source: Source) -> RawTable:
    assert source.path is not None
    try:
        with closing(sqlite3.connect(f"{source.path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
            if "trajectory_data" not in tables:
                cure = "Export the table of tracks as CSV."
                raise source.error(f"an SQLite file with no table trajectory_data, so not JuPedSim's. {cure}")
            source.check_size(rows=database.execute("SELECT count(*) FROM trajectory_data").fetchone()[0])
            query = "SELECT frame, id, pos_x AS x_m, pos_y AS y_m FROM trajectory_data"
            frame = pd.concat(pd.read_sql(query, database, chunksize=100_000), ignore_index=True)
            rates = database.execute("SELECT value FROM metadata WHERE key = 'fps'") if "metadata" in tables else []
            return replace(from_frame(source, frame), preamble="".join(f"fps: {fps}\n" for (fps,) in rates))
    except (sqlite3.Error, pd.errors.DatabaseError) as error:
        cure = "Unpack it if it is compressed, or write it again."
        raise source.error(f"cannot be read as JuPedSim's SQLite file ({error!s:.200}). {cure}") from error
