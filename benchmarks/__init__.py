"""Speed, memory and agreement measurements. Run each as `python -m benchmarks.NAME`."""
