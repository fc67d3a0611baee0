# Students install with pip, which takes the newest of everything. This finds a break before they do.
name: Newest versions

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  newest:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.x"
          check-latest: true
      - name: Let bubblewrap make the namespaces that Ubuntu restricts
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: make pins ARGS=--upgrade
      - run: git diff pins.txt
      - run: .ci/run
