"""The models of compare_models.py, and their timing."""
