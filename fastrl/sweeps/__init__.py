"""From a sweep file to stored runs."""
