FROM python:3.11.13-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/situate && /opt/situate/bin/pip install --no-cache-dir "/source[mqtt,opcua]"

FROM python:3.11.13-slim-bookworm
RUN useradd --uid 10001 --create-home situate
COPY --from=build /opt/situate /opt/situate
# Compiled code is cached on first use, and the installation is not the user's to write.
ENV PATH=/opt/situate/bin:$PATH NUMBA_CACHE_DIR=/home/situate/.cache/numba PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/situate
# A new volume takes its owner from this folder, which holds the OPC UA certificates.
RUN mkdir opcua
ENTRYPOINT ["situate"]
CMD ["--help"]
