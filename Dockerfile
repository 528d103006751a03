FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY events events
COPY projections projections
COPY service service
RUN python -m venv /opt/war \
    && /opt/war/bin/pip install --no-cache-dir --constraint constraints.txt '.[otel,s3]'

FROM python:3.12-slim
# Debian's Redis is the embedded one, for when no WAR_REDIS_URL is given.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends redis-server \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home war \
    && install --directory --owner war --group war --mode 700 /data
COPY --from=build /opt/war /opt/war
ENV PATH=/opt/war/bin:$PATH WAR_HOST=0.0.0.0 WAR_PORT=8000 WAR_DATA_DIR=/data
# By number, or Kubernetes cannot tell that it is not root.
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["python", "-m", "service.cli.healthcheck"]
CMD ["war", "serve"]
