FROM node:24-bookworm-slim AS editor
WORKDIR /src/editor
COPY editor/package.json editor/package-lock.json editor/.npmrc ./
RUN npm ci

FROM golang:1.26-bookworm AS build
ARG VERSION=devel
# small leaves out Iceberg and Trino.
ARG TAGS=
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
COPY --from=editor /src/editor/node_modules editor/node_modules
RUN go run ./editor/pack \
 && go build -trimpath -tags "$TAGS" -ldflags "-s -w -X main.version=$VERSION" -o /out/bin/duckflow ./cmd/duckflow \
 && mkdir -p /out/share/doc/duckflow \
 && cp LICENSE /out/share/doc/duckflow/ \
 && packaging/notices -tags "$TAGS" >/out/share/doc/duckflow/THIRD-PARTY-NOTICES

FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -r /var/lib/apt/lists \
 && useradd --uid 1000 --create-home --home-dir /data duckflow
COPY --from=build /out /usr/local
USER duckflow
WORKDIR /data
VOLUME /data
EXPOSE 1880
ENTRYPOINT ["duckflow"]
# Beyond loopback the editor needs a login: adminAuth in /data/settings.js.
CMD ["serve", "--userDir", "/data", "--host", "0.0.0.0"]
