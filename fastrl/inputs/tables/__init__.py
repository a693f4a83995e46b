"""Tables from CSV and its kin, Parquet or a DataFrame."""

from .table import read_table

__all__ = ["read_table"]
