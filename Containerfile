# The image for the manifests in deploy/. From this folder: podman build --tag kubecodec:0.1.0 .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path crates/cli --root /out

FROM debian:bookworm-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/bin/kubecodec /usr/local/bin/
USER 65532:65532
ENTRYPOINT ["kubecodec"]
