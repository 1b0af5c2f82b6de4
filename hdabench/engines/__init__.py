"""Where fits run: in worker processes on this machine, or under a Dask scheduler."""
