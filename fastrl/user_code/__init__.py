"""Users' own classes and functions: finding, checking and compiling them."""
