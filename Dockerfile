FROM rust:1.100-bookworm AS build
WORKDIR /source
COPY . .
RUN scripts/build && strip target/release/hamcod

FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates libstdc++6 \
    && rm -r /var/lib/apt/lists \
    && useradd --system --create-home --home-dir /data hamcod
COPY --from=build /source/target/release/hamcod /usr/local/bin/
USER hamcod
ENV HAMCOD_DATA=/data HAMCOD_LISTEN=0.0.0.0:3000
VOLUME /data
EXPOSE 3000
ENTRYPOINT ["hamcod"]
CMD ["serve"]
