FROM python:3.12-slim
COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir "/source[demo,media,postgres,report,server]" && rm -r /source \
    && useradd --create-home lineament && install -d -o lineament /data
USER lineament
# The models are downloaded into the volume on first use.
ENV XDG_CACHE_HOME=/data/cache
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=2m \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/api/ready')"]
ENTRYPOINT ["lineament"]
CMD ["serve", "gallery.db", "--host", "0.0.0.0"]
