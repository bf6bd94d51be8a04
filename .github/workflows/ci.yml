name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    # The formatter's and the linter's verdicts depend on their versions.
    container: debian:12
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  sql-server:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Make passwords for this run
        run: |
          for name in MSSQL_SA_PASSWORD COSTFENCE_DEMO_PASSWORD; do
            password="Cf-9$(openssl rand -hex 16)"
            echo "::add-mask::$password"
            echo "$name=$password" >> "$GITHUB_ENV"
          done
      - name: Start and seed SQL Server, and run the demo
        run: docker compose run --rm -T --build demo
      - name: Run the client tests against it
        run: |
          export COSTFENCE_TEST_SQLSERVER="Server=127.0.0.1,14330;Database=shop;UID=sa;PWD=$MSSQL_SA_PASSWORD;TrustServerCertificate=yes"
          scripts/test
      - if: failure()
        run: docker compose logs sqlserver
