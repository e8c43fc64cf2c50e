"""The public functions, by surface.

Each one converts its arguments with a `Call`, asks a planner for a `Plan`, and runs that. A planner
is a pure function of shapes, types and options. It makes all the checks, and its plans are cached.
"""
