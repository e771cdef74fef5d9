# What commands find in a sandbox. The guest and the document parsers are mounted at start.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS standard
COPY packages.txt /usr/share/harness/
# A base made by base-from-packages.sh has them all, and then the build needs no network.
RUN packages=$(cat /usr/share/harness/packages.txt) \
    && if ! dpkg --status $packages >/dev/null 2>&1; then \
        apt-get update \
        && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends $packages \
        && rm -rf /var/lib/apt/lists/*; \
    fi
# The guest starts commands with this. The file's name is what `ps` shows.
RUN install -D /bin/bash-static /usr/lib/harness/bash
# These cut the files and links that each command looks up, which is slow where the engine's storage is FUSE.
RUN localedef --add-to-archive /usr/lib/locale/C.utf8 || true
RUN [ -L /lib ] && sed -i '\,^/lib/,d' /etc/ld.so.conf.d/*-linux-gnu.conf && ldconfig || true
# A slim base has no folder for manual pages, and installing Java fails without it.
RUN mkdir -p /usr/share/man/man1
ENV PATH=/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin

# What ClawArena-Team's workspaces and checks use.
FROM standard AS clawarena
# The harness adds the host's trusted certificates, for networks that inspect TLS.
COPY clawarena-packages.txt host-certificates.pem* /usr/share/harness/
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        $(cat /usr/share/harness/clawarena-packages.txt) \
    && rm -rf /var/lib/apt/lists/*
# Debian has no pyarrow. This release still works with Debian's numpy and pandas.
RUN if [ -f /usr/share/harness/host-certificates.pem ]; then export PIP_CERT=/usr/share/harness/host-certificates.pem; fi \
    && pip install --no-cache-dir --no-deps --break-system-packages pyarrow==17.0.0
