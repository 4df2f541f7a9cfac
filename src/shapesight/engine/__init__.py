"""The batch runner: scheduling, resuming, processes and Dask. It knows no job."""
