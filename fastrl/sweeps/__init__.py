"""From a sweep file to stored runs.

spec, axes, blocks, names     read the file and expand it into named settings
limits, horizons, plan        check the settings, and give every run an id
backlog, threads, cluster     hand out the runs that are missing, and simulate them
execution, progress           collect results, and stop cleanly
record, catalogue, parts      the stored format
folder, stored                write it and read it
"""
