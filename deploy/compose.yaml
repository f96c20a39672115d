# NABLAB_TOKEN=... NABLAB_URL=https://example.org/nablab/ docker compose up --build
# The certificate goes in tls/, as fullchain.pem and privkey.pem. See docs/serving.md.
name: nablab

x-server: &server
  build: ..
  restart: unless-stopped
  init: true
  environment:
    NABLAB_TOKEN: ${NABLAB_TOKEN:?set it to a secret of 16 or more characters}
    NABLAB_URL: ${NABLAB_URL:?set it to the address that visitors use, such as https://example.org/nablab/}
    FORWARDED_ALLOW_IPS: "*" # only nginx can reach these servers

services:
  nablab-1:
    <<: *server
    volumes: ["store-1:/store"]
  nablab-2:
    <<: *server
    volumes: ["store-2:/store"]
  nginx:
    image: nginx:stable
    restart: unless-stopped
    ports: ["443:443"]
    volumes: ["./nginx.conf:/etc/nginx/nginx.conf:ro", "./tls:/etc/nginx/tls:ro"]
    depends_on:
      nablab-1: { condition: service_healthy }
      nablab-2: { condition: service_healthy }

volumes:
  store-1:
  store-2:
