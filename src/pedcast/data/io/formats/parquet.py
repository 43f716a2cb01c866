"""Parquet, read as a plain table."""

from typing import IO

import pyarrow as pa

from pedcast.data.io.raw_table import RawTable, from_frame
from pedcast.data.io.source import Source
from pedcast.errors import UserError


def load(source: Source) -> RawTable:
    with source.open() as file:
        try:
            return _read(source, file)
        except UserError:
            raise
        # The last two come from damage to pandas' metadata.
        except (pa.ArrowException, OSError, ValueError, LookupError, TypeError) as error:
            raise source.error(f"a damaged or unfinished Parquet file ({error!s:.200}). Export it again.") from error


def _read(source: Source, file: IO[bytes]) -> RawTable:
    import pyarrow.parquet as pq

    stored = pq.read_metadata(file)
    unpacked = sum(stored.row_group(index).total_byte_size for index in range(stored.num_row_groups))
    source.check_size(stored.num_rows, stored.num_columns, unpacked)
    # As a dictionary, text is held once however many rows repeat it.
    cells = pq.ParquetFile(file, read_dictionary=[column.path for column in stored.schema]).read()
    # Without integer_object_nulls one empty cell would round 64-bit ids to floats.
    return from_frame(source, cells.to_pandas(integer_object_nulls=True))
