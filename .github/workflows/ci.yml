name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  list:
    runs-on: ubuntu-latest
    outputs:
      legs: ${{ steps.list.outputs.legs }}
    steps:
      - uses: actions/checkout@v4
      - id: list
        run: echo "legs=$(tools/test-baseline.sh --list | jq -cRn '[inputs]')" >>"$GITHUB_OUTPUT"

  leg:
    needs: list
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        leg: ${{ fromJSON(needs.list.outputs.legs) }}
    steps:
      - uses: actions/checkout@v4
      - run: tools/setup.sh ci
      - run: tools/test-baseline.sh ${{ matrix.leg }}
