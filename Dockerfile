FROM rust:1.100-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo install --locked --path . --root /out

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 ringcut \
    && install -d -o ringcut -m 700 /data
COPY --from=build /out/bin/ringcut /usr/local/bin/
USER 10001
# Beyond loopback, ringcut starts only with RINGCUT_API_KEY or RINGCUT_ALLOW_ANONYMOUS=true.
ENV RINGCUT_DATA_DIR=/data RINGCUT_LISTEN=0.0.0.0:8080
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --start-period=10s CMD ["ringcut", "probe"]
ENTRYPOINT ["ringcut"]
CMD ["serve"]
