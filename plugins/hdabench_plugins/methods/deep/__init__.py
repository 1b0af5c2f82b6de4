"""The methods that need torch. It is imported nowhere else."""
