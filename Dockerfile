FROM python:3.11-slim AS build
RUN python -m venv /opt/q20
WORKDIR /src
# The packages have a layer of their own, so that a change to q20 doesn't fetch them again.
COPY requirements.lock ./
RUN /opt/q20/bin/pip install --no-cache-dir -r requirements.lock
COPY . .
RUN /opt/q20/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
LABEL org.opencontainers.image.title=q20 org.opencontainers.image.version=0.3.0
RUN useradd --uid 10020 --user-group --home-dir /data --no-create-home q20 \
    && install -d -o q20 -g q20 -m 700 /data
COPY --from=build /opt/q20 /opt/q20
# It listens on 0.0.0.0 even where its port is published to one laptop alone, so it isn't public.
ENV PATH=/opt/q20/bin:$PATH \
    Q20_PUBLIC=off \
    PYTHONUNBUFFERED=1 \
    Q20_DATA_DIR=/data \
    Q20_CACHE_DIR=/data/cache
USER 10020:10020
WORKDIR /data
VOLUME /data
EXPOSE 8000
# A first start with no chat model downloads the embedded one. http.client heeds no proxy setting.
HEALTHCHECK --interval=30s --timeout=10s --start-period=10m \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["q20"]
CMD ["serve", "--host", "0.0.0.0"]
