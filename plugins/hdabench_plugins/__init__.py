"""The built-in plugins. They register by entry point and use only the public names of hdabench."""
