name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    container:
      image: buildpack-deps:bookworm # .ci/run installs Debian's packages
      options: --init --shm-size=2g # tests wait for orphans to end, and MPI and Chromium share memory
    env:
      GOFLAGS: -buildvcs=false # Git would refuse a checkout that the container's user does not own
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run
