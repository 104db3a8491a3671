FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w" -o /out/baton ./cmd/baton

FROM debian:13-slim
RUN useradd --uid 10001 --create-home --home-dir /var/lib/baton baton
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/baton /usr/local/bin/
USER 10001
# The configuration, the lock file, the key that signs the trail, compiled code, and SQLite if there is no BATON_DATABASE.
WORKDIR /var/lib/baton
VOLUME /var/lib/baton
ENV BATON_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["baton"]
CMD ["serve"]
