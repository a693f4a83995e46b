"""From a sweep file to a checked list of runs, each with an id."""
