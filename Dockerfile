# pedcast serve, with torch for the CPU. docs/serving.md shows how to run it.
FROM python:3.11-slim
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONUNBUFFERED=1

# PyPI's torch for Linux brings gigabytes of CUDA libraries, so torch comes first, from its own index.
COPY constraints.txt /build/
RUN pip install --constraint /build/constraints.txt --index-url https://download.pytorch.org/whl/cpu torch
COPY pyproject.toml README.md /build/
COPY src /build/src
RUN pip install --constraint /build/constraints.txt /build

RUN useradd --create-home --uid 1000 pedcast && install --directory --owner pedcast /data
USER 1000
# The live sites and the monitor's MLflow store are kept here.
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]

# A container's port can be published only on this address, so the server will not start without PEDCAST_TOKEN.
ENTRYPOINT ["pedcast", "serve", "--host", "0.0.0.0"]
