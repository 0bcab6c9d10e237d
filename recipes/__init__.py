"""Makes the shipped weights. Run each as `python -m recipes.MODEL.train`."""
