"""Groups the stories that tell one piece of news."""
