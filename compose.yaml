# Baton on PostgreSQL. docs/operators.md has the first steps.
services:
  baton:
    build: .
    environment:
      BATON_DATABASE: postgres://baton@postgres/baton?sslmode=disable
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    # The model's key and the agents' secrets.
    env_file: .env
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - baton:/var/lib/baton
    depends_on:
      postgres:
        condition: service_healthy
    read_only: true
    tmpfs: /tmp
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Requests, and then background turns, each get server.shutdown_timeout to end.
    stop_grace_period: 70s
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: baton
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new volume listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, baton]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  baton:
  postgres:
