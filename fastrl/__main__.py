"""``python -m fastrl`` is the fastrl command."""

from .cli import main

main()
