# From the repository's root: docker build -f deploy/Dockerfile -t ppdm:0.1.0 .
FROM python:3.11-slim-bookworm AS build
ARG EXTRAS=sql
WORKDIR /src
COPY pyproject.toml README.md LICENSE ./
COPY ppdm_mpc ppdm_mpc
COPY sites sites
COPY coordinator coordinator
RUN python -m venv /opt/ppdm && /opt/ppdm/bin/pip install --no-cache-dir ".[${EXTRAS}]"

FROM python:3.11-slim-bookworm
RUN groupadd --gid 10001 ppdm \
    && useradd --uid 10001 --gid 10001 --home-dir /var/lib/ppdm --no-create-home ppdm \
    && install -d -o ppdm -g ppdm -m 700 /var/lib/ppdm /srv/ppdm
COPY --from=build /opt/ppdm /opt/ppdm
# Kernels are compiled at the first job, and kept on the volume.
ENV PATH=/opt/ppdm/bin:$PATH NUMBA_CACHE_DIR=/var/lib/ppdm/kernels
USER 10001:10001
WORKDIR /var/lib/ppdm
VOLUME /var/lib/ppdm
CMD ["ppdm", "--help"]
