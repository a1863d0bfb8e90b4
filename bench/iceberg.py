"""The peer of the Iceberg workloads: pyiceberg makes the table, and loads from it into a DuckDB file."""

import glob
import json
import resource
import statistics
import sys
import time

import duckdb
from pyiceberg.catalog import load_catalog
from pyiceberg.table import StaticTable


def make(warehouse, rows):
    logs = duckdb.sql(f"""
        SELECT i AS id, TIMESTAMP '2024-01-01' + to_microseconds(i * (20 * 86400000000 // {rows})) AS event_time, event_time::DATE AS day,
            CASE hash(i) % 10 WHEN 0 THEN 'warning' WHEN 1 THEN 'error' ELSE 'info' END AS level,
            'request ' || hash(i, 1) % 1000000 || ' served by host ' || i % 50 AS message, hash(i, 2) % 100000 / 100 AS latency
        FROM range({rows}) t(i)""").to_arrow_table()
    catalog = load_catalog("bench", type="sql", uri="sqlite://", warehouse="file://" + warehouse)
    catalog.create_namespace("web")
    table = catalog.create_table("web.logs", logs.schema)
    table.update_spec().add_identity("day").commit()
    table.append(logs)


def load(warehouse, row_filter, check, rounds):
    db = duckdb.connect("peer.duckdb")
    times = []
    for _ in range(int(rounds) + 1):
        db.execute("DROP TABLE IF EXISTS logs; CHECKPOINT")
        began = time.perf_counter()
        table = StaticTable.from_metadata(max(glob.glob(warehouse + "/web/logs/metadata/*.metadata.json")))
        table.scan(row_filter=row_filter).to_duckdb("scanned", db)
        db.execute("CREATE TABLE logs AS FROM scanned")
        times.append(time.perf_counter() - began)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps({"seconds": statistics.median(times[1:]), "megabytes": megabytes, "answer": db.sql(check).fetchone()[0]}))


{"make": make, "load": load}[sys.argv[1]](*sys.argv[2:])
