"""The steps, by surface. A step describes one call of a C function, without its arrays.

It is a named tuple: `name` is the function's without `ff_`, `result` is the layout of a new result,
and the binding copies the other fields by name into the members of the options structs. These
modules also parse the users' options into those fields.
"""
