#!/bin/sh
# Stands in for compute-sanitizer, each of whose options takes a value. The emulator does the checking.
while [ "${1#--}" != "$1" ]; do shift 2; done
exec "$@"
