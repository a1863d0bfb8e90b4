"""Runs the statements in argv[1] with pyiceberg at hand. S3 names SeaweedFS's endpoint, and REST its catalog."""

import os
import sys
from glob import glob  # noqa: F401

import pyarrow as pa  # noqa: F401
from pyiceberg.catalog import load_catalog
from pyiceberg.table import StaticTable

s3 = {"s3.endpoint": os.environ["S3"], "s3.region": "us-east-1", "s3.access-key-id": "tester", "s3.secret-access-key": "testing-only"}


def rest():
    return load_catalog("rest", type="rest", uri=os.environ["REST"], prefix="warehouse", warehouse="s3://warehouse", **s3)


def local(warehouse):
    return load_catalog("local", type="sql", uri="sqlite://", warehouse="file://" + warehouse)


def static(metadata):
    return StaticTable.from_metadata(metadata, s3)


def show(table, *columns, where="true"):
    rows = sorted(table.scan(row_filter=where).to_arrow().to_pylist(), key=lambda row: row[columns[0]])
    print("; ".join(" ".join(str(row[column]) for column in columns) for row in rows), end="")


exec(sys.argv[1])
