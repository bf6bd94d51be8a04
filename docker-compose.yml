# SQL Server 2025 with a small shop, and the demo in front of it:
#
#   export MSSQL_SA_PASSWORD=... COSTFENCE_DEMO_PASSWORD=...   # or put them in .env
#   docker compose run --rm --build demo
#
# Each password needs eight characters, of three kinds among upper case, lower case, digits and
# symbols. Starting the server accepts Microsoft's licence for the Developer edition.
name: costfence

services:
  sqlserver:
    image: &sqlserver-image mcr.microsoft.com/mssql/server:2025-latest
    environment:
      ACCEPT_EULA: "Y"
      MSSQL_SA_PASSWORD: &sa-password ${MSSQL_SA_PASSWORD:?set a password for the login sa}
      SQLCMDPASSWORD: *sa-password
    ports:
      - "127.0.0.1:${COSTFENCE_SQLSERVER_PORT:-14330}:1433"
    healthcheck:
      # The server takes logins before its databases have recovered.
      test:
        - CMD
        - /opt/mssql-tools18/bin/sqlcmd
        - -S
        - localhost
        - -U
        - sa
        - -C
        - -b
        - -Q
        - IF EXISTS (SELECT * FROM sys.databases WHERE state <> 0) THROW 50000, 'starting', 1
      interval: 3s
      timeout: 10s
      retries: 20
      start_period: 60s

  seed:
    image: *sqlserver-image
    entrypoint: [bash, /demo/seed]
    environment:
      SQLCMDPASSWORD: *sa-password
      COSTFENCE_DEMO_PASSWORD: &agent-password ${COSTFENCE_DEMO_PASSWORD:?set a password for the login agent}
    volumes:
      - ./demo:/demo:ro
    depends_on:
      sqlserver:
        condition: service_healthy

  demo:
    build:
      context: .
      dockerfile: demo/Dockerfile
    command: [--server, "sqlserver,1433"]
    environment:
      COSTFENCE_DEMO_PASSWORD: *agent-password
    depends_on:
      seed:
        condition: service_completed_successfully
