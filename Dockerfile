# Any Debian or Ubuntu image whose python3 is 3.11 or later.
ARG BASE=debian:trixie-slim

FROM ${BASE} AS system
# Debian's git brings Perl and programs for servers and mail. None of the commands that Darner runs needs them.
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends -o Dpkg::Options::=--force-unsafe-io \
      ca-certificates git python3 python3-pip-whl \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/* /usr/share/doc/* \
      /usr/share/perl /usr/lib/*/perl /usr/lib/*/libperl.so* /usr/bin/scalar /usr/bin/git-shell \
 && cd /usr/lib/git-core \
 && rm -f git-daemon git-http-backend git-http-push git-imap-send git-shell scalar

FROM system AS build
ENV UV_NO_CACHE=1 UV_PYTHON=/opt/darner/bin/python
COPY requirements/build.txt /requirements/
RUN python3 "$(echo /usr/share/python-wheels/pip-*.whl)/pip" install --no-cache-dir --no-compile --no-deps \
      --require-hashes --target /tools --requirement /requirements/build.txt

# `semantic` adds what the setting semantic_search needs.
ARG REQUIREMENTS=runtime
COPY requirements/${REQUIREMENTS}.txt /requirements/
RUN /usr/bin/python3 -m venv --without-pip /opt/darner \
 && /tools/bin/uv pip install --compile-bytecode --no-deps --only-binary :all: --require-hashes \
      --requirement /requirements/${REQUIREMENTS}.txt

FROM build AS project
WORKDIR /source
COPY . .
RUN PYTHONPATH=/tools python3 -m hatchling build --target wheel \
 && /tools/bin/uv pip install --compile-bytecode --no-deps --prefix /project dist/*.whl

FROM system
# Darner has a layer of its own, so that a change to it leaves the large one as it is.
COPY --from=build /opt/darner /opt/darner
COPY --from=project /project /opt/darner
ENV PATH=/opt/darner/bin:$PATH LANG=C.UTF-8
LABEL org.opencontainers.image.title=Darner org.opencontainers.image.licenses=Apache-2.0
# The runner starts this in the checkout, with the job's variables. With -I, neither can put a module before Darner's.
ENTRYPOINT ["/opt/darner/bin/python", "-I", "-m", "agent.action"]
