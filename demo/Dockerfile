# Built locally by docker-compose.yml. Do not publish it: it holds Microsoft's driver.
FROM debian:12-slim
WORKDIR /costfence

COPY scripts/setup scripts/
COPY tests/requirements.txt tests/
RUN scripts/setup

COPY . .
RUN scripts/build -DBUILD_TESTING=OFF

USER nobody
ENTRYPOINT [".venv/bin/python", "-m", "demo.run"]
